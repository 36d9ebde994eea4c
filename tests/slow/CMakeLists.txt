# `make test-slow` runs this at full size. The small runs here keep it working.
sluice_test_program(test_huge test_huge.c known.c ../cli/run.c ../cli/dense.c)
target_link_libraries(test_huge PRIVATE PkgConfig::JANSSON)
target_compile_definitions(test_huge PRIVATE BIN="$<TARGET_FILE_DIR:sluice_cli>")
add_dependencies(test_huge sluice_cli)
foreach(case array file)
  sluice_add_test(huge_${case}_scaled_down COMMAND test_huge ${case} 1111 ENVIRONMENT SLUICE_GPUS=0)
endforeach()
