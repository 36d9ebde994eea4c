include(solver.cmake)

sluice_unit_test(transport_problem test_problem.c)
target_include_directories(test_transport_problem PRIVATE ${PROJECT_SOURCE_DIR}/apps/transport)
target_link_libraries(test_transport_problem PRIVATE $<TARGET_FILE:transport> sluice_internal
                                                     PkgConfig::JANSSON m)
add_dependencies(test_transport_problem transport)

# These run the real command through a shell. Their arguments are the launcher, if any.
foreach(name agreement files published results)
  sluice_test_program(test_transport_${name} test_${name}.c fluxes.c ../cli/run.c)
  target_link_libraries(test_transport_${name} PRIVATE PkgConfig::JANSSON)
  target_compile_definitions(test_transport_${name} PRIVATE BIN="$<TARGET_FILE_DIR:sluice_cli>"
                             EXAMPLES="${PROJECT_SOURCE_DIR}/examples/transport")
  add_dependencies(test_transport_${name} sluice_cli)
  sluice_add_test(transport_${name} COMMAND test_transport_${name} ENVIRONMENT SLUICE_GPUS=0)
endforeach()
if(NOT SLUICE_SANITIZE) # a sanitizer must be loaded before any shim
  set(shim $<TARGET_FILE:cli_scratch_shim>)
endif()
target_compile_definitions(test_transport_files PRIVATE SHIM="${shim}")
add_dependencies(test_transport_files cli_scratch_shim)
sluice_add_test(hardware_transport COMMAND test_transport_agreement LABELS gpu)

if(SLUICE_MPI_FLAVOURS)
  list(GET SLUICE_MPI_FLAVOURS 0 first)
  list(GET SLUICE_MPI_FLAVOURS -1 last)
  sluice_add_test(transport_agreement_${first} ENVIRONMENT SLUICE_GPUS=0
                  COMMAND test_transport_agreement ${SLUICE_MPIRUN_${first}})
  sluice_add_test(transport_files_${last} ENVIRONMENT SLUICE_GPUS=0
                  COMMAND test_transport_files ${SLUICE_MPIRUN_${last}})
endif()

if(SLUICE_HAVE_CUDA)
  foreach(gpus 1 3)
    sluice_add_test(transport_agreement_double_${gpus} COMMAND test_transport_agreement
                    ENVIRONMENT ${SLUICE_DOUBLE_ENV} CUDA_DOUBLE_GPUS=${gpus}
                                CUDA_DOUBLE_MEMORY_MIB=32)
  endforeach()
endif()
