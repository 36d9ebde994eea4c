# The benchmarks of the LAPACK and ScaLAPACK shims. They link no shim: `sluice run` starts them.
add_library(bench_shims STATIC beneath.c rung.c)
target_link_libraries(bench_shims PUBLIC bench_support)

# It finds the routines by name, so the linker sees no need for the library.
set(shim ${PROJECT_SOURCE_DIR}/shims/lapack)
sluice_benchmark(shim_lapack SOURCES lapack.c calls.c checks.c forecast.c operands.c
                                     ${shim}/engine/choice.c ${shim}/engine/machine.c
                 LIBRARIES bench_shims -Wl,--no-as-needed LAPACK::LAPACK -Wl,--as-needed sluice)
target_include_directories(bench_shim_lapack PRIVATE ${shim})
sluice_benchmark(shim_large SOURCES large.c LIBRARIES bench_shims bench_ours bench_lapack)
if(TARGET bench_scalapack)
  sluice_benchmark(shim_scalapack SOURCES scalapack.c LIBRARIES bench_shims bench_scalapack)
endif()
