# Headers, libraries, and the files by which pkg-config and CMake find them. Paths are
# relative, so the prefix can be chosen at install time and the tree can be moved afterwards.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(generated ${PROJECT_BINARY_DIR}/generated)
set(cmake_folder ${CMAKE_INSTALL_LIBDIR}/cmake/sluice)
file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})

function(sluice_install_pc name description libraries)
  configure_file(cmake/sluice.pc.in ${generated}/${name}.pc @ONLY)
  install(FILES ${generated}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

# The link path keeps a BLAS or an MPI from outside the system's folders within reach.
function(sluice_install_library target)
  set_target_properties(${target} PROPERTIES INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ${target} EXPORT sluice INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
endfunction()

install(DIRECTORY include/sluice TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
sluice_install_library(sluice)
sluice_install_pc(sluice "A dataflow runtime for cores, GPUs and clusters" -lsluice)

foreach(flavour IN LISTS SLUICE_MPI_FLAVOURS)
  set_target_properties(sluice_mpi_${flavour} PROPERTIES EXPORT_NAME mpi_${flavour})
  sluice_install_library(sluice_mpi_${flavour})
  sluice_install_pc(sluice-mpi-${flavour} "Sluice on a communicator of ${flavour}"
                    "-lsluice_mpi_${flavour} -lsluice")
endforeach()

# The plain names stand for the first flavour, which is that of the mpicc on the PATH.
set(default_mpi "")
if(SLUICE_MPI_FLAVOURS)
  list(GET SLUICE_MPI_FLAVOURS 0 default_mpi)
  set(link ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libsluice_mpi.so)
  file(MAKE_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
  file(CREATE_LINK libsluice_mpi_${default_mpi}.so ${link} SYMBOLIC)
  install(FILES ${link} TYPE LIB)
  sluice_install_pc(sluice-mpi "Sluice on a communicator of ${default_mpi}" "-lsluice_mpi -lsluice")
endif()

configure_file(cmake/sluice-config.cmake.in ${generated}/sluice-config.cmake @ONLY)
write_basic_package_version_file(${generated}/sluice-config-version.cmake
                                 COMPATIBILITY SameMajorVersion)
install(EXPORT sluice NAMESPACE sluice:: FILE sluice-targets.cmake DESTINATION ${cmake_folder})
install(FILES ${generated}/sluice-config.cmake ${generated}/sluice-config-version.cmake
        DESTINATION ${cmake_folder})
