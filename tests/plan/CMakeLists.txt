sluice_unit_test(plan test_plan.c)

sluice_test_program(test_plan_command test_command.c ../cli/run.c)
target_link_libraries(test_plan_command PRIVATE PkgConfig::JANSSON)
target_compile_definitions(test_plan_command PRIVATE BIN="$<TARGET_FILE_DIR:sluice_cli>")
add_dependencies(test_plan_command sluice_cli)
sluice_add_test(plan_command COMMAND test_plan_command ENVIRONMENT SLUICE_GPUS=0)
if(SLUICE_MPI_FLAVOURS)
  list(GET SLUICE_MPI_FLAVOURS -1 flavour)
  sluice_add_test(plan_command_${flavour} COMMAND test_plan_command ${SLUICE_MPIRUN_${flavour}}
                  ENVIRONMENT SLUICE_GPUS=0)
endif()
if(SLUICE_HAVE_CUDA)
  sluice_add_test(plan_command_double COMMAND test_plan_command
                  ENVIRONMENT ${SLUICE_DOUBLE_ENV} CUDA_DOUBLE_GPUS=2)
endif()
