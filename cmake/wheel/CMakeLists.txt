# scripts/wheel.sh gives this to scikit-build-core in place of the real project. It compiles nothing,
# and installs the finished build in BUILD_FOLDER with the licences in LICENCE_FOLDER.
cmake_minimum_required(VERSION 3.18)
project(sluice_wheel LANGUAGES NONE)

load_cache(${BUILD_FOLDER} READ_WITH_PREFIX built_ CMAKE_INSTALL_LIBDIR)
if(NOT built_CMAKE_INSTALL_LIBDIR STREQUAL CMAKE_INSTALL_LIBDIR)
  message(FATAL_ERROR "A wheel has its libraries in ${CMAKE_INSTALL_LIBDIR}, and this build in "
                      "${built_CMAKE_INSTALL_LIBDIR}. Run `make wheel "
                      "CMAKE_FLAGS=-DCMAKE_INSTALL_LIBDIR=${CMAKE_INSTALL_LIBDIR}`.")
endif()

install(CODE "set(CMAKE_INSTALL_COMPONENT Unspecified) # spares the manifest of `make install`")
install(SCRIPT ${BUILD_FOLDER}/cmake_install.cmake)
install(DIRECTORY ${LICENCE_FOLDER}/ DESTINATION share/doc/sluice/bundled)
include(data.cmake)
