# One shim for each MPI ABI. It links no MPI (see real.h), and takes from the static archive only the
# objects that it needs, so preloading it brings no BLAS and starts nothing.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
file(GLOB borrowed CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/net/mpi/datatype*.c
                                     ${PROJECT_SOURCE_DIR}/src/net/mpi/cuda_aware.c)
set(here ${CMAKE_CURRENT_SOURCE_DIR})
set_source_files_properties(${borrowed} PROPERTIES COMPILE_OPTIONS "-include;${here}/real.h")

# Define `macro` for the target if one of the MPI's headers that are listed last matches `regex`.
function(sluice_ask_mpi_headers target flavour macro regex)
  get_target_property(folders mpi_${flavour} INTERFACE_INCLUDE_DIRECTORIES)
  foreach(folder IN LISTS folders)
    list(TRANSFORM ARGN PREPEND ${folder}/ OUTPUT_VARIABLE candidates)
    file(GLOB headers ${candidates})
    foreach(header IN LISTS headers)
      file(STRINGS ${header} line REGEX "${regex}")
      if(line)
        target_compile_definitions(${target} PRIVATE ${macro})
      endif()
    endforeach()
  endforeach()
endfunction()

foreach(flavour IN LISTS SLUICE_MPI_FLAVOURS)
  set(target sluice_shim_mpi_${flavour})
  add_library(${target} SHARED ${sources} ${borrowed})
  target_include_directories(${target} PRIVATE .)
  target_include_directories(${target} SYSTEM PRIVATE
                             $<TARGET_PROPERTY:mpi_${flavour},INTERFACE_INCLUDE_DIRECTORIES>)
  sluice_ask_mpi_headers(${target} ${flavour} MPI_IS_HETEROGENEOUS
                         "define OPAL_ENABLE_HETEROGENEOUS_SUPPORT 1" opal_config.h
                         openmpi/opal_config.h)
  sluice_ask_mpi_headers(${target} ${flavour} MPI_PEEKS_AT_CONST
                         "MPI_Request_get_status_all.int count, const" mpi.h mpi_proto.h)
  target_link_libraries(${target} PRIVATE sluice_internal)
  target_link_options(${target} PRIVATE -Wl,--as-needed -Wl,--version-script=${here}/exports.map)
  if(NOT SLUICE_SANITIZE)
    target_link_options(${target} PRIVATE -Wl,--no-undefined)
  endif()
endforeach()
