file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(sluice_cli ${sources})
target_link_libraries(sluice_cli PRIVATE sluice transport workloads PkgConfig::JANSSON
                                         LAPACK::LAPACK m)
set_target_properties(sluice_cli PROPERTIES OUTPUT_NAME sluice)
add_subdirectory(halo)
