# CPack runs this on the staged files. It moves some to Debian's places, and lists the dependencies.
if(CPACK_SLUICE_PRIVATE_LIBRARIES)
  message(FATAL_ERROR "This build uses libraries in ${CPACK_SLUICE_PRIVATE_LIBRARIES}, on which a "
                      ".deb cannot depend. Install them by apt, and run `make clean deb`.")
endif()

set(usr ${CPACK_TEMPORARY_DIRECTORY}/usr)
file(RENAME ${usr}/share/doc/sluice/LICENSE ${usr}/share/doc/sluice/copyright)
file(RENAME ${usr}/share/zsh/site-functions ${usr}/share/zsh/vendor-completions)
execute_process(COMMAND gzip -9n ${usr}/share/man/man1/sluice.1 COMMAND_ERROR_IS_FATAL ANY)

# CPack's own call of dpkg-shlibdeps would make the package depend on every MPI.
set(work ${CPACK_TOPLEVEL_DIRECTORY}/shlibdeps)
file(WRITE ${work}/debian/control "")
file(MAKE_DIRECTORY ${CPACK_TEMPORARY_DIRECTORY}/DEBIAN) # marks the root, for $ORIGIN
file(GLOB binaries ${usr}/bin/* ${usr}/${CPACK_SLUICE_LIBDIR}/*.so)
execute_process(COMMAND dpkg-shlibdeps -O --warnings=0 -l${usr}/${CPACK_SLUICE_LIBDIR} ${binaries}
                WORKING_DIRECTORY ${work} OUTPUT_VARIABLE line OUTPUT_STRIP_TRAILING_WHITESPACE
                COMMAND_ERROR_IS_FATAL ANY)
file(REMOVE_RECURSE ${work} ${CPACK_TEMPORARY_DIRECTORY}/DEBIAN)
string(REPLACE "shlibs:Depends=" "" line "${line}")
string(REPLACE ", " ";" needed "${line}")

set(suggested ${needed})
list(FILTER needed EXCLUDE REGEX mpi)
list(FILTER suggested INCLUDE REGEX mpi)
if(suggested)
  list(APPEND suggested "openmpi-bin | mpich")
endif()
list(JOIN needed ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
list(JOIN suggested ", " CPACK_DEBIAN_PACKAGE_SUGGESTS)
