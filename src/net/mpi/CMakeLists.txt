# One library for each MPI ABI, so that libsluice itself links no MPI.
foreach(flavour IN LISTS SLUICE_MPI_FLAVOURS)
  set(target sluice_mpi_${flavour})
  add_library(${target} SHARED entry.c mpi_net.c)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${target} PUBLIC sluice $<BUILD_INTERFACE:mpi_${flavour}>)
  target_link_options(${target} PRIVATE -Wl,--version-script=${PROJECT_SOURCE_DIR}/src/exports.map)
  set_target_properties(${target} PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
endforeach()
