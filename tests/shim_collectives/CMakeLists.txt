# The programs link only MPI, cmocka and the CUDA double, and get the shim by preloading.

# shim_client(NAME FLAVOUR SOURCE...)
function(shim_client name flavour)
  add_executable(${name} rig.c ${ARGN})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests
                                             ${PROJECT_SOURCE_DIR}/include)
  if(name MATCHES routes) # it must come before MPI
    target_link_libraries(${name} PRIVATE shim_spy_${flavour})
  endif()
  target_link_libraries(${name} PRIVATE mpi_${flavour} PkgConfig::CMOCKA ${CMAKE_DL_LIBS})
  if(SLUICE_HAVE_CUDA)
    target_compile_definitions(${name} PRIVATE HAVE_DOUBLE=1)
    target_include_directories(${name} SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
    target_link_libraries(${name} PRIVATE double_cuda1)
  endif()
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  add_dependencies(${name} sluice_shim_mpi_${flavour})
endfunction()

# A failed assertion aborts, so that the launcher ends the ranks that wait for this one. Open MPI
# cuts broadcasts at whole elements, so a rank that changed their size would not match its peers.
function(shim_client_test name)
  sluice_add_test(${name} COMMAND ${ARGN} LABELS mpi TIMEOUT 120
                  ENVIRONMENT CMOCKA_TEST_ABORT=1 SLUICE_MPI_PACK=always ${SLUICE_DOUBLE_ENV}
                              CUDA_DOUBLE_GPUS=1 OMPI_MCA_coll_tuned_use_dynamic_rules=1
                              OMPI_MCA_coll_tuned_bcast_algorithm=3
                              OMPI_MCA_coll_tuned_bcast_algorithm_segmentsize=100)
endfunction()

set(sources main.c collectives.c other_calls.c trial.c)
set(ranks_with_shim_openmpi 2)
set(ranks_with_shim_mpich 1) # its ranks spin, and would starve a third

foreach(flavour IN LISTS SLUICE_MPI_FLAVOURS)
  set(mpirun ${SLUICE_MPIRUN_${flavour}})
  set(shim $<TARGET_FILE:sluice_shim_mpi_${flavour}>)
  set(preloaded env LD_PRELOAD=${shim})

  get_target_property(includes mpi_${flavour} INTERFACE_INCLUDE_DIRECTORIES)
  list(TRANSFORM includes PREPEND -I)
  sluice_add_test(shim_coverage_${flavour} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/coverage.sh ${shim}
                                                   ${CMAKE_C_COMPILER} ${includes})

  shim_client(test_shim_calls_${flavour} ${flavour} ${sources})
  set(program $<TARGET_FILE:test_shim_calls_${flavour}>)
  shim_client_test(shim_calls_${flavour} ${mpirun} ${ranks_with_shim_${flavour}} ${preloaded}
                   ${program} shim : -n 1 ${program} bare)

  if(flavour STREQUAL mpich)
    shim_client(test_shim_large_counts_mpich mpich ${sources})
    target_compile_definitions(test_shim_large_counts_mpich PRIVATE LARGE_COUNTS=1)
    shim_client_test(shim_large_counts_mpich ${mpirun} 2 ${preloaded}
                     $<TARGET_FILE:test_shim_large_counts_mpich> shim)
  endif()

  if(SLUICE_HAVE_CUDA)
    add_library(shim_spy_${flavour} SHARED spy.c)
    target_include_directories(shim_spy_${flavour} SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
    target_link_libraries(shim_spy_${flavour} PRIVATE mpi_${flavour} double_cuda1)
    set_target_properties(shim_spy_${flavour} PROPERTIES C_VISIBILITY_PRESET default
                          LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    shim_client(test_shim_routes_${flavour} ${flavour} test_routes.c)
    shim_client_test(shim_routes_${flavour} ${mpirun} 1 ${preloaded} SLUICE_MPI_CUDA=1
                     $<TARGET_FILE:test_shim_routes_${flavour}>)
  endif()
endforeach()
