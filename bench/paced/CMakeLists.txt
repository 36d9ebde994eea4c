# Benchmarks on the paced mode of the tests' CUDA double.
if(NOT SLUICE_HAVE_CUDA)
  return()
endif()
if(NOT SLUICE_TESTS)
  add_subdirectory(${PROJECT_SOURCE_DIR}/tests/cuda_double cuda_double)
endif()

add_library(bench_model STATIC model.c)
target_include_directories(bench_model PUBLIC ${PROJECT_SOURCE_DIR}/tests)

# The programs load the double whatever LD_LIBRARY_PATH says, and Sluice then finds it by its name.
set(major ${CUDAToolkit_VERSION_MAJOR})
math(EXPR solver_major "${major} - 1")
target_link_libraries(bench_model PUBLIC bench_nvidia double_cuda1 double_cublas${major}
                                         double_cusolver${solver_major})
target_link_options(bench_model INTERFACE LINKER:--disable-new-dtags,--no-as-needed)

foreach(routine cholesky lu qr gemm)
  sluice_routine_benchmark(paced_${routine} ${routine} SOURCES routine.c LIBRARIES bench_model)
endforeach()
sluice_benchmark(paced_probe SOURCES probe.c LIBRARIES bench_probing bench_model)
if(SLUICE_HAVE_CUDART)
  sluice_benchmark(paced_stream SOURCES stream.c
                   LIBRARIES bench_streaming cool bench_model double_cudart${major})
endif()
