# The objects serve both libsluice and the static library through which tests reach inside it.
file(GLOB sources CONFIGURE_DEPENDS */*.c kernels/cpu/*.c)
add_library(sluice_objects OBJECT ${sources})
target_include_directories(sluice_objects PUBLIC ${PROJECT_SOURCE_DIR}/include .)
target_link_libraries(sluice_objects PUBLIC LAPACK::LAPACK PkgConfig::HWLOC PkgConfig::JANSSON ZLIB::ZLIB
                                            Threads::Threads m ${CMAKE_DL_LIBS})

# At -O2, gcc leaves loops of unknown length scalar, and these run over whole matrices.
set_source_files_properties(kernels/cpu/measure.c PROPERTIES COMPILE_OPTIONS -ftree-vectorize)
set_source_files_properties(kernels/cpu/gemv.c PROPERTIES COMPILE_OPTIONS -O3)

include(../cmake/profiles.cmake)

add_library(sluice_internal STATIC EXCLUDE_FROM_ALL)
target_link_libraries(sluice_internal PUBLIC sluice_objects)

add_library(sluice SHARED)
add_library(sluice::sluice ALIAS sluice)
target_link_libraries(sluice PRIVATE sluice_objects)
target_include_directories(sluice PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_options(sluice PRIVATE -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
if(NOT SLUICE_SANITIZE) # clang leaves a sanitizer's symbols for the program to bring
  target_link_options(sluice PRIVATE -Wl,--no-undefined)
endif()
set_target_properties(sluice PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)

add_subdirectory(kernels/cpu/micro)
add_subdirectory(device/cuda)
add_subdirectory(net/mpi)
