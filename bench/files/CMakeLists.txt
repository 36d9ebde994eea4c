sluice_benchmark(files SOURCES main.c inputs.c scipy.c)
target_compile_definitions(bench_files PRIVATE BENCH_SOURCE="${PROJECT_SOURCE_DIR}"
                                               BENCH_BUILD="${PROJECT_BINARY_DIR}")
add_dependencies(bench_files sluice_cli)
