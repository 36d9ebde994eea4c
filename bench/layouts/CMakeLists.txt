# The benchmarks of packing and of the shim, on the host. Each is a program for each MPI.
foreach(flavour IN LISTS SLUICE_MPI_FLAVOURS)
  set(libraries bench_trials workloads_${flavour})
  sluice_benchmark(pack_${flavour} SOURCES pack.c world.c LIBRARIES ${libraries})
  sluice_benchmark(shim_halo_${flavour} SOURCES shim_halo.c beneath.c LIBRARIES ${libraries})
  sluice_benchmark(shim_overhead_${flavour} SOURCES shim_overhead.c beneath.c world.c
                   LIBRARIES ${libraries})
  if(SLUICE_HAVE_CUDA)
    target_link_libraries(bench_shim_overhead_${flavour} PRIVATE bench_nvidia)
    target_compile_definitions(bench_shim_overhead_${flavour} PRIVATE
                               CUDA_DOUBLE="${SLUICE_DOUBLE_DIR}/libcuda.so.1")
  endif()
endforeach()
