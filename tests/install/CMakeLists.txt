# A sanitized library cannot be linked by an ordinary program.
if(SLUICE_SANITIZE)
  return()
endif()

set(prefix ${CMAKE_CURRENT_BINARY_DIR}/prefix)
set(script ${CMAKE_CURRENT_SOURCE_DIR}/install.sh)
set(environment BUILD=${PROJECT_BINARY_DIR} PREFIX=${prefix} LIB=${prefix}/${CMAKE_INSTALL_LIBDIR}
                CMAKE=${CMAKE_COMMAND} CC=${CMAKE_C_COMPILER} SLUICE_GPUS=0)

sluice_add_test(install COMMAND ${script} install_and_move ENVIRONMENT ${environment})
set_tests_properties(install PROPERTIES FIXTURES_SETUP installed)

function(sluice_install_test name)
  sluice_add_test(install_${name} COMMAND ${script} ${ARGN} ENVIRONMENT ${environment})
  set_tests_properties(install_${name} PROPERTIES FIXTURES_REQUIRED installed)
endfunction()

foreach(check contents headers pkg_config find_package)
  sluice_install_test(${check} check_${check})
endforeach()

# The program is built for each MPI under that MPI's name, and for the first as plain sluice-mpi.
foreach(flavour IN LISTS SLUICE_MPI_FLAVOURS)
  set(includes "$<JOIN:$<TARGET_PROPERTY:mpi_${flavour},INTERFACE_INCLUDE_DIRECTORIES>,:>")
  set(libraries "$<JOIN:$<TARGET_PROPERTY:mpi_${flavour},INTERFACE_LINK_LIBRARIES>,:>")
  set(mpi ${includes} ${libraries} ${SLUICE_MPIRUN_${flavour}})
  sluice_install_test(mpi_${flavour} check_mpi mpi-${flavour} ${mpi})
  sluice_install_test(shim_${flavour} check_shim ${flavour})
  if(flavour STREQUAL default_mpi)
    sluice_install_test(mpi check_mpi mpi ${mpi})
  endif()
endforeach()

# Lint reads its compile command from here; the tests build it from the installed files.
if(default_mpi)
  add_library(install_consumer OBJECT EXCLUDE_FROM_ALL consumer/own_communicator.c)
  target_link_libraries(install_consumer PRIVATE sluice mpi_${default_mpi})
endif()
