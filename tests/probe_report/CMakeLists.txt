# What is made of a profile: the diagnosis, and the command's reports.
add_library(made_up_cluster STATIC cluster.c)
target_include_directories(made_up_cluster PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(made_up_cluster PUBLIC PkgConfig::JANSSON m)

sluice_unit_test(probe_diagnosis test_diagnosis.c)
target_link_libraries(test_probe_diagnosis PRIVATE made_up_cluster)

foreach(name reports command)
  sluice_test_program(test_probe_${name} test_${name}.c ../cli/run.c)
  target_link_libraries(test_probe_${name} PRIVATE made_up_cluster)
  target_compile_definitions(test_probe_${name} PRIVATE BIN="$<TARGET_FILE_DIR:sluice_cli>")
  add_dependencies(test_probe_${name} sluice_cli)
endforeach()

target_compile_definitions(test_probe_command PRIVATE STUCK_BLAS="$<TARGET_FILE:plain_blas_stuck>")
add_dependencies(test_probe_command plain_blas_stuck)

sluice_add_test(probe_reports COMMAND test_probe_reports ENVIRONMENT SLUICE_GPUS=0)
sluice_add_test(probe_command_alone COMMAND test_probe_command ENVIRONMENT SLUICE_GPUS=0)
sluice_add_test(probe_command_keeps COMMAND test_probe_command LABELS thorough
                ENVIRONMENT SLUICE_GPUS= CUDA_VISIBLE_DEVICES= PROBE_KEEPS=1)
if(SLUICE_MPI_FLAVOURS)
  list(GET SLUICE_MPI_FLAVOURS -1 flavour)
  sluice_add_test(probe_command_${flavour} COMMAND test_probe_command ${SLUICE_MPIRUN_${flavour}}
                  ENVIRONMENT SLUICE_GPUS=0)
endif()
