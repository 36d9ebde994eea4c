add_library(bench_plan STATIC outcome.c)
target_link_libraries(bench_plan PUBLIC bench_support PkgConfig::JANSSON)

sluice_benchmark(plan_scaling SOURCES scaling.c LIBRARIES bench_plan)
sluice_benchmark(plan_hybrid SOURCES hybrid.c LIBRARIES bench_plan)
sluice_benchmark(plan_accuracy SOURCES accuracy.c LIBRARIES bench_plan)
target_compile_definitions(bench_plan_accuracy PRIVATE BENCH_HAVE_RANKS=${have_ranks})
