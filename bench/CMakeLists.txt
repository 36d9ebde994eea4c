# The benchmarks use only the public API, but for the simulator in `traffic`.
# The target `benchmarks` builds all that can be built.
add_custom_target(benchmarks)

# This library links neither Sluice nor a BLAS, so neither do the peers' own processes.
add_library(bench_support STATIC support/child.c support/dense_problem.c support/job.c
                                 support/measure.c support/meter.c support/openblas.c
                                 support/probe.c support/program.c support/table.c)
target_include_directories(bench_support PUBLIC . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(bench_support PUBLIC m ${CMAKE_DL_LIBS})
target_compile_definitions(bench_support INTERFACE
                           BENCH_PROGRAMS="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}"
                           BENCH_FILES="${CMAKE_CURRENT_BINARY_DIR}")

add_library(bench_ours STATIC support/our_job.c support/ours.c)
target_link_libraries(bench_ours PUBLIC bench_support sluice)

add_library(bench_lapack STATIC support/fma_peak.c support/lapack_job.c support/libraries.c)
set_source_files_properties(support/fma_peak.c PROPERTIES COMPILE_OPTIONS "-O2;-ffp-contract=fast")
target_link_libraries(bench_lapack PUBLIC bench_support LAPACK::LAPACK Threads::Threads)

add_library(bench_trials STATIC support/trials.c)
target_link_libraries(bench_trials PUBLIC bench_ours workloads)

# sluice_benchmark(NAME SOURCES ... [LIBRARIES ...]): the program bench_NAME.
function(sluice_benchmark name)
  cmake_parse_arguments(BENCH "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(bench_${name} ${BENCH_SOURCES})
  target_link_libraries(bench_${name} PRIVATE ${BENCH_LIBRARIES} bench_support)
  add_dependencies(benchmarks bench_${name})
endfunction()

# The same, for sources that serve several routines.
function(sluice_routine_benchmark name routine)
  sluice_benchmark(${name} ${ARGN})
  string(TOUPPER ${routine} routine)
  target_compile_definitions(bench_${name} PRIVATE BENCH_NAME="${name}" BENCH_ROUTINE=${routine})
endfunction()

foreach(routine cholesky lu qr gemm)
  sluice_routine_benchmark(${routine} ${routine} SOURCES cores.c LIBRARIES bench_ours bench_lapack)
endforeach()
sluice_benchmark(least_squares SOURCES least_squares.c LIBRARIES bench_ours LAPACK::LAPACK)
sluice_benchmark(precisions SOURCES precisions.c LIBRARIES bench_ours bench_lapack)
sluice_benchmark(mixed SOURCES mixed.c LIBRARIES bench_ours bench_lapack)

# bench_two_ranks_FLAVOUR, and without the ending for Open MPI.
set(two_ranks_openmpi "--allow-run-as-root --host localhost:2 --bind-to core --mca pml ob1 \
--mca btl self,vader --mca oob_tcp_if_include lo")
set(two_ranks_mpich "-launcher fork -hosts localhost -bind-to core -genv UCX_TLS self,sm")
foreach(flavour IN LISTS SLUICE_MPI_FLAVOURS)
  set(launcher "\"${SLUICE_LAUNCHER_${flavour}}\" ${two_ranks_${flavour}}")
  string(REPLACE _openmpi "" script bench_two_ranks_${flavour})
  configure_file(two_ranks.sh.in ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${script} @ONLY)
endforeach()

set(have_ranks 0)
if(openmpi IN_LIST SLUICE_MPI_FLAVOURS AND SLUICE_LAUNCHER_openmpi)
  set(have_ranks 1)
  sluice_benchmark(probe_netpipe SOURCES probe_netpipe.c LIBRARIES PkgConfig::JANSSON)
  find_library(SCALAPACK_LIBRARY NAMES scalapack-openmpi)
  if(SCALAPACK_LIBRARY)
    add_library(bench_scalapack STATIC scalapack.c scalapack_search.c)
    target_link_libraries(bench_scalapack PUBLIC bench_support ${SCALAPACK_LIBRARY} mpi_openmpi)
    set(libraries bench_scalapack bench_ours sluice_mpi_openmpi)
    sluice_routine_benchmark(ranks cholesky SOURCES ranks.c LIBRARIES ${libraries})
    foreach(routine lu qr gemm)
      sluice_routine_benchmark(ranks_${routine} ${routine} SOURCES ranks.c LIBRARIES ${libraries})
    endforeach()
    sluice_benchmark(slow_link SOURCES link/slow_link.c LIBRARIES ${libraries})
  endif()
  sluice_benchmark(two_hosts SOURCES link/two_hosts.c LIBRARIES PkgConfig::HWLOC)
  target_compile_definitions(bench_two_hosts PRIVATE BENCH_MPIRUN="${SLUICE_LAUNCHER_openmpi}")
  sluice_benchmark(tasks_dropped SOURCES tasks/dropped.c LIBRARIES bench_ours)
endif()

add_library(bench_graphs STATIC tasks/graph.c tasks/runner.c)
target_link_libraries(bench_graphs PUBLIC bench_support)
sluice_benchmark(tasks_sluice SOURCES tasks/on_sluice.c LIBRARIES bench_graphs bench_ours)

pkg_check_modules(STARPU QUIET IMPORTED_TARGET starpu-1.3)
if(STARPU_FOUND)
  sluice_benchmark(tasks_starpu SOURCES tasks/on_starpu.c LIBRARIES bench_graphs PkgConfig::STARPU)
endif()

# Other compilers bring other OpenMP runtimes.
if(CMAKE_C_COMPILER_ID STREQUAL GNU)
  find_package(OpenMP QUIET COMPONENTS C)
endif()
if(OpenMP_C_FOUND)
  sluice_benchmark(tasks_gomp SOURCES tasks/on_gomp.c LIBRARIES bench_graphs OpenMP::OpenMP_C)
endif()

sluice_benchmark(tasks SOURCES tasks/main.c tasks/graph.c LIBRARIES bench_ours)
target_compile_definitions(bench_tasks PRIVATE BENCH_HAVE_STARPU=$<BOOL:${STARPU_FOUND}>
                                               BENCH_HAVE_GOMP=$<BOOL:${OpenMP_C_FOUND}>
                                               BENCH_HAVE_RANKS=${have_ranks})

sluice_benchmark(start SOURCES start.c LIBRARIES bench_ours)
sluice_benchmark(peak SOURCES peak.c)
sluice_benchmark(checkpoint SOURCES checkpoint.c LIBRARIES bench_ours PkgConfig::JANSSON)
add_dependencies(bench_checkpoint sluice_cli)
sluice_benchmark(memory SOURCES memory.c)
target_compile_definitions(bench_memory PRIVATE BENCH_HAVE_RANKS=${have_ranks})
sluice_routine_benchmark(spill cholesky SOURCES spill.c LIBRARIES bench_ours PkgConfig::JANSSON)
foreach(routine lu gemm)
  sluice_routine_benchmark(spill_${routine} ${routine} SOURCES spill.c
                           LIBRARIES bench_ours PkgConfig::JANSSON)
endforeach()

if(have_ranks)
  sluice_benchmark(probe_diagnosis SOURCES probe_diagnosis.c LIBRARIES PkgConfig::JANSSON)
  add_dependencies(bench_probe_diagnosis sluice_cli)
endif()

configure_file(python/bench_python.sh.in ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/bench_python @ONLY)

add_subdirectory(files)
add_subdirectory(gpu)
add_subdirectory(layouts)
add_subdirectory(paced)
add_subdirectory(plan)
add_subdirectory(shims)
add_subdirectory(traffic)
add_subdirectory(transport)
