# For each MPI ABI, a front that links no MPI, and the engine that it loads at the first call taken.
file(GLOB front CONFIGURE_DEPENDS front/*.c)
file(GLOB engine CONFIGURE_DEPENDS engine/*.c)
set(machine ../lapack/engine/machine.c)

foreach(flavour IN LISTS SLUICE_MPI_FLAVOURS)
  set(front_target sluice_shim_scalapack_${flavour})
  set(engine_target sluice_shim_scalapack_engine_${flavour})

  add_library(${engine_target} MODULE ${engine} ${machine} ../lapack/engine/settings.c)
  target_link_libraries(${engine_target} PRIVATE sluice_mpi_${flavour})

  add_library(${front_target} SHARED ${front} ${machine})
  target_include_directories(${front_target} SYSTEM PRIVATE
                             $<TARGET_PROPERTY:mpi_${flavour},INTERFACE_INCLUDE_DIRECTORIES>)
  target_compile_definitions(${front_target} PRIVATE FLAVOUR="${flavour}")
  add_dependencies(${front_target} ${engine_target})

  foreach(target ${front_target} ${engine_target})
    target_include_directories(${target} PRIVATE . .. ${PROJECT_SOURCE_DIR}/include)
    target_link_libraries(${target} PRIVATE sluice_shim_lapack Threads::Threads m ${CMAKE_DL_LIBS})
    if(NOT SLUICE_SANITIZE)
      target_link_options(${target} PRIVATE -Wl,--no-undefined)
    endif()
  endforeach()
endforeach()
