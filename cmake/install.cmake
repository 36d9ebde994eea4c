# The command, its shims and what describes it. install_libraries.cmake comes first.
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})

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
  install(TARGETS sluice_shim_mpi_${flavour}) # `sluice run` looks beside libsluice
  set(parts sluice_shim_scalapack_${flavour} sluice_shim_scalapack_engine_${flavour})
  set_target_properties(${parts} PROPERTIES INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ${parts} DESTINATION ${CMAKE_INSTALL_LIBDIR})
endforeach()

install(DIRECTORY examples/transport DESTINATION ${CMAKE_INSTALL_DATADIR}/sluice/examples)
install(FILES ${PROJECT_BINARY_DIR}/share/man/man1/sluice.1 OPTIONAL
        DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES apps/cli/completion/sluice.bash RENAME sluice
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES apps/cli/completion/_sluice DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
install(FILES apps/cli/completion/sluice.fish
        DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
if(SKBUILD)
  include(cmake/wheel/data.cmake)
endif()
