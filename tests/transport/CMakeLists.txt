# The solver's archive is named by its file, to be linked with the library's inside and its simulator.
function(link_transport program)
  target_include_directories(${program} PRIVATE ${PROJECT_SOURCE_DIR}/apps/transport)
  target_link_libraries(${program} PRIVATE $<TARGET_FILE:transport> sluice_internal
                                           PkgConfig::JANSSON m)
  add_dependencies(${program} transport)
endfunction()

sluice_unit_test(transport_problem test_problem.c)
link_transport(test_transport_problem)

set(trials trial.c random_problem.c reference.c)
sluice_unit_test(transport_solver test_solver.c ${trials})
link_transport(test_transport_solver)
sluice_threads_test(transport_solver "random_*")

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
sluice_add_test(hardware_transport_command COMMAND test_transport_agreement LABELS gpu)

if(SLUICE_MPI_FLAVOURS)
  list(GET SLUICE_MPI_FLAVOURS 0 first)
  list(GET SLUICE_MPI_FLAVOURS -1 last)
  sluice_add_test(transport_agreement_${first} ENVIRONMENT SLUICE_GPUS=0
                  COMMAND test_transport_agreement ${SLUICE_MPIRUN_${first}})
  sluice_add_test(transport_files_${last} ENVIRONMENT SLUICE_GPUS=0
                  COMMAND test_transport_files ${SLUICE_MPIRUN_${last}})
endif()

if(SLUICE_HAVE_CUDA)
  sluice_test_program(test_gpu_transport test_gpu_transport.c ${trials})
  link_transport(test_gpu_transport)
  target_link_libraries(test_gpu_transport PRIVATE gpu_rig test_support)
  sluice_add_test(hardware_transport COMMAND test_gpu_transport LABELS gpu)
  foreach(gpus 1 3)
    set(on_double ${SLUICE_DOUBLE_ENV} SLUICE_TEST_REQUIRE_GPU=1 CUDA_DOUBLE_GPUS=${gpus}
                  CUDA_DOUBLE_MEMORY_MIB=32)
    sluice_add_test(transport_solver_double_${gpus} COMMAND test_gpu_transport
                    ENVIRONMENT ${on_double})
    sluice_add_test(transport_agreement_double_${gpus} COMMAND test_transport_agreement
                    ENVIRONMENT ${on_double})
  endforeach()
endif()
