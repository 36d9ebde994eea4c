# A sanitized build makes no package.
if(SLUICE_SANITIZE)
  return()
endif()

set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(command $<TARGET_FILE:sluice_cli>)

sluice_add_test(manual_page COMMAND ${here}/manual.sh ${command}
                                    ${PROJECT_BINARY_DIR}/share/man/man1/sluice.1)
foreach(part tables bash)
  sluice_add_test(completion_${part} COMMAND ${here}/completion.sh ${part} ${command} TIMEOUT 60)
endforeach()
foreach(shell zsh fish)
  sluice_add_test(completion_${shell} COMMAND ${here}/completion.sh ${shell} ${command} TIMEOUT 60
                  LABELS thorough)
endforeach()

sluice_add_test(subproject_configure COMMAND ${here}/subproject.sh configure ${CMAKE_COMMAND})
sluice_add_test(subproject_build COMMAND ${here}/subproject.sh build ${CMAKE_COMMAND} TIMEOUT 1200
                LABELS thorough ENVIRONMENT SLUICE_GPUS=0)

add_executable(lapack_user lapack_user.c)
target_link_libraries(lapack_user PRIVATE LAPACK::LAPACK m)
set_target_properties(lapack_user PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
set(environment BUILD=${PROJECT_BINARY_DIR} CC=${CMAKE_C_COMPILER} DOUBLE=${SLUICE_DOUBLE_DIR}
                LAPACK_USER=$<TARGET_FILE:lapack_user> SLUICE_GPUS=0)
if(default_mpi STREQUAL openmpi)
  list(APPEND environment
       SCALAPACK_USER=$<$<TARGET_EXISTS:scalapack_guest>:${PROJECT_BINARY_DIR}/tests/bin/scalapack_guest>)
endif()

if(CPACK_GENERATOR AND NOT package_rpath)
  sluice_add_test(package_deb COMMAND ${here}/deb.sh ${PROJECT_BINARY_DIR} ${CMAKE_CPACK_COMMAND}
                                      ${CMAKE_C_COMPILER} ${SLUICE_MPIRUN_${default_mpi}}
                  ENVIRONMENT ${environment})
endif()
if(CMAKE_INSTALL_LIBDIR STREQUAL lib)
  sluice_add_test(package_wheel COMMAND ${here}/pip.sh wheel ${SLUICE_MPIRUN_${default_mpi}}
                  TIMEOUT 300 LABELS thorough ENVIRONMENT ${environment})
endif()
sluice_add_test(package_git COMMAND ${here}/pip.sh git TIMEOUT 1200 LABELS thorough
                ENVIRONMENT ${environment})
