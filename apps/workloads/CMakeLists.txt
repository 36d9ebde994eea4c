# The application layouts, for `sluice bench` and for bench/.
add_library(workloads STATIC catalogue.c families.c loops.c packing.c site.c trial.c workload.c)
target_include_directories(workloads PUBLIC ..)
target_link_libraries(workloads PUBLIC sluice)
# They are the peer, so they get what an application's author would ask for, in any build.
set_source_files_properties(loops.c PROPERTIES COMPILE_OPTIONS -O3)

foreach(flavour IN LISTS SLUICE_MPI_FLAVOURS)
  add_library(workloads_${flavour} STATIC datatype.c exchange.c)
  target_link_libraries(workloads_${flavour} PUBLIC workloads sluice_mpi_${flavour} ${CMAKE_DL_LIBS})
  # gcc takes MPICH's MPI_STATUSES_IGNORE for an array that is too short.
  target_compile_options(workloads_${flavour} PUBLIC $<$<C_COMPILER_ID:GNU>:-Wno-stringop-overflow>)
endforeach()
