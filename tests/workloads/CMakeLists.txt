# Unlike the other tests, this one uses libsluice itself, as the workloads do.
add_executable(test_workloads test_workloads.c)
target_include_directories(test_workloads PRIVATE ..)
target_link_libraries(test_workloads PRIVATE workloads PkgConfig::CMOCKA)
set_target_properties(test_workloads PROPERTIES RUNTIME_OUTPUT_DIRECTORY
                      ${PROJECT_BINARY_DIR}/tests/bin)
sluice_add_test(workloads COMMAND test_workloads)
sluice_add_test(workloads_published COMMAND test_workloads published)
