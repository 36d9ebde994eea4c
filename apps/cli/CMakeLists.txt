file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(sluice_cli ${sources})
target_link_libraries(sluice_cli PRIVATE sluice transport workloads PkgConfig::JANSSON
                                         LAPACK::LAPACK m)
set_target_properties(sluice_cli PROPERTIES OUTPUT_NAME sluice)
add_subdirectory(halo)

# The command writes its own manual page, if it can run here as it is.
if(NOT CMAKE_CROSSCOMPILING AND NOT SLUICE_SANITIZE)
  set(page ${PROJECT_BINARY_DIR}/share/man/man1/sluice.1)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/man/man1)
  add_custom_command(TARGET sluice_cli POST_BUILD COMMAND sluice_cli --manual >${page}
                     BYPRODUCTS ${page})
endif()
