# scripts/fuzz.sh builds these with libFuzzer. Here they only replay their seeds.
set(parsers cli/options.c cli/probe_profile.c cli/probe_tests.c cli/run_elf.c transport/problem.c
            transport/problem_field.c transport/problem_materials.c transport/problem_paint.c
            transport/problem_regions.c)
list(TRANSFORM parsers PREPEND ${PROJECT_SOURCE_DIR}/apps/)
sluice_unit_test(fuzz_seeds test_seeds.c targets.c elf.c file.c manifest.c numeral.c problem.c
                 profile.c report.c words.c ${parsers})
target_include_directories(test_fuzz_seeds PRIVATE ${PROJECT_SOURCE_DIR}/apps)
target_compile_definitions(test_fuzz_seeds PRIVATE SEEDS="${CMAKE_CURRENT_SOURCE_DIR}/seeds")

# Only so that the compiler and the linters see it.
add_library(fuzz_engine OBJECT engine.c)
target_include_directories(fuzz_engine PRIVATE ${PROJECT_SOURCE_DIR}/tests
                                               ${PROJECT_SOURCE_DIR}/include)

sluice_add_test(fuzz LABELS thorough TIMEOUT 900
                COMMAND ${PROJECT_SOURCE_DIR}/scripts/fuzz.sh ${PROJECT_BINARY_DIR} 10)
