# Benchmarks on the paced mode of the tests' CUDA double, which they load by its path.
if(NOT SLUICE_HAVE_CUDA)
  return()
endif()
if(NOT SLUICE_TESTS)
  add_subdirectory(${PROJECT_SOURCE_DIR}/tests/cuda_double cuda_double)
endif()

add_library(bench_model STATIC model.c)
target_include_directories(bench_model PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(bench_model PRIVATE DOUBLE_FOLDER="${SLUICE_DOUBLE_DIR}")
target_link_libraries(bench_model PUBLIC bench_nvidia)
add_dependencies(bench_model cuda_double)

sluice_benchmark(paced_cholesky SOURCES cholesky.c LIBRARIES bench_model)
