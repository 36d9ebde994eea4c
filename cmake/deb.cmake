# `cpack` in the build folder writes dist/sluice_VERSION_ARCHITECTURE.deb.
if(CMAKE_VERSION VERSION_LESS 3.19) # which brought CPACK_PRE_BUILD_SCRIPTS
  return()
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/dist)
set(CPACK_PACKAGE_CONTACT "The Sluice authors" CACHE STRING "The Maintainer of the .deb")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "dense linear algebra on every core, GPU and node")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Sluice is a dataflow runtime that solves dense systems and radiation transport
on data larger than any one memory, and speeds up unmodified LAPACK, ScaLAPACK
and MPI programs. This package has the command, the libraries and the headers.

It uses MPI and CUDA where they are installed, and needs neither.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ
                                                GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

file(CONFIGURE OUTPUT ${generated}/triggers CONTENT "activate-noawait ldconfig\n")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${generated}/triggers)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} sluice Unspecified /)
set(CPACK_CMAKE_GENERATOR Ninja) # for Makefiles, CPack would first build everything, tests too
set(CPACK_PRE_BUILD_SCRIPTS ${PROJECT_SOURCE_DIR}/cmake/deb_contents.cmake)
set(CPACK_SLUICE_PRIVATE_LIBRARIES ${package_rpath})
set(CPACK_SLUICE_LIBDIR ${CMAKE_INSTALL_LIBDIR})
include(CPack)
