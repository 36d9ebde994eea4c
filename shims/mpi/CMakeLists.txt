# One shim for each MPI ABI. It links no MPI (see real.h), and takes from the static archive only the
# objects that it needs, so preloading it brings no BLAS and starts nothing.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
file(GLOB borrowed CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/net/mpi/datatype*.c
                                     ${PROJECT_SOURCE_DIR}/src/net/mpi/cuda_aware.c)
set(here ${CMAKE_CURRENT_SOURCE_DIR})
set_source_files_properties(${borrowed} PROPERTIES COMPILE_OPTIONS "-include;${here}/borrowed.h")

foreach(flavour IN LISTS SLUICE_MPI_FLAVOURS)
  set(target sluice_shim_mpi_${flavour})
  add_library(${target} SHARED ${sources} ${borrowed})
  target_include_directories(${target} PRIVATE .)
  target_include_directories(${target} SYSTEM PRIVATE
                             $<TARGET_PROPERTY:mpi_${flavour},INTERFACE_INCLUDE_DIRECTORIES>)
  target_link_libraries(${target} PRIVATE sluice_internal)
  target_link_options(${target} PRIVATE -Wl,--as-needed -Wl,--version-script=${here}/exports.map)
  if(NOT SLUICE_SANITIZE)
    target_link_options(${target} PRIVATE -Wl,--no-undefined)
  endif()
endforeach()
