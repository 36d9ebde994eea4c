# Headers, libraries, the command, and the files by which pkg-config and CMake find them. Paths are
# relative, so the prefix can be chosen at install time and the tree can be moved afterwards.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(generated ${PROJECT_BINARY_DIR}/package)
set(cmake_folder ${CMAKE_INSTALL_LIBDIR}/cmake/sluice)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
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
install(DIRECTORY examples/transport DESTINATION ${CMAKE_INSTALL_DATADIR}/sluice/examples)
sluice_install_library(sluice)
sluice_install_pc(sluice "A dataflow runtime for cores, GPUs and clusters" -lsluice)

set_target_properties(sluice_shim_lapack_engine PROPERTIES INSTALL_RPATH $ORIGIN
                                                           INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS sluice_shim_lapack sluice_shim_lapack_engine DESTINATION ${CMAKE_INSTALL_LIBDIR})
# A linker drops the shim under --as-needed if the program calls LAPACK only through a library.
sluice_install_pc(sluice-lapack "Sluice in front of a program's BLAS and LAPACK"
                  "-Wl,--push-state,--no-as-needed,-lsluice_shim_lapack,--pop-state")

list(TRANSFORM SLUICE_MPI_FLAVOURS PREPEND sluice_bench_halo_ OUTPUT_VARIABLE halo_programs)
set_target_properties(sluice_cli ${halo_programs} PROPERTIES INSTALL_RPATH $ORIGIN/${bin_to_lib}
                                                             INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS sluice_cli ${halo_programs})

foreach(flavour IN LISTS SLUICE_MPI_FLAVOURS)
  set_target_properties(sluice_mpi_${flavour} PROPERTIES EXPORT_NAME mpi_${flavour})
  sluice_install_library(sluice_mpi_${flavour})
  sluice_install_pc(sluice-mpi-${flavour} "Sluice on a communicator of ${flavour}"
                    "-lsluice_mpi_${flavour} -lsluice")
  install(TARGETS sluice_shim_mpi_${flavour}) # `sluice run` looks beside libsluice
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
