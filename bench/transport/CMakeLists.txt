# The benchmarks of the transport solver.
add_library(bench_sweeper STATIC shield.c sweeper.c)
target_link_libraries(bench_sweeper PUBLIC bench_ours transport)

sluice_benchmark(sweep SOURCES cores.c plain.c LIBRARIES bench_sweeper)
sluice_benchmark(sweep_spill SOURCES spill.c disk.c LIBRARIES bench_sweeper Threads::Threads)
sluice_benchmark(sweep_coupling SOURCES coupling.c LIBRARIES bench_sweeper)
if(have_ranks)
  sluice_benchmark(sweep_ranks SOURCES ranks.c
                   LIBRARIES bench_sweeper sluice_mpi_openmpi mpi_openmpi)
endif()

if(SLUICE_HAVE_CUDA)
  add_library(bench_link STATIC link.c)
  target_link_libraries(bench_link PUBLIC bench_nvidia)
  sluice_benchmark(paced_sweep SOURCES paced.c chart.c
                   LIBRARIES bench_sweeper bench_link bench_model)
  sluice_benchmark(gpu_sweep SOURCES gpu.c LIBRARIES bench_sweeper bench_link)
endif()
