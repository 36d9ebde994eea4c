# workloads_program(NAME LIBRARY...): unlike other tests, it uses libsluice, as the workloads do.
function(workloads_program name)
  add_executable(test_${name} test_${name}.c)
  target_include_directories(test_${name} PRIVATE ..)
  target_link_libraries(test_${name} PRIVATE ${ARGN} PkgConfig::CMOCKA)
  set_target_properties(test_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY
                        ${PROJECT_BINARY_DIR}/tests/bin)
endfunction()

workloads_program(workloads workloads)
sluice_add_test(workloads COMMAND test_workloads)
sluice_add_test(workloads_published COMMAND test_workloads published)

if(SLUICE_HAVE_CUDA AND SLUICE_MPI_FLAVOURS)
  list(GET SLUICE_MPI_FLAVOURS 0 flavour)
  workloads_program(choose_gpu workloads_${flavour} double_cuda1)
  target_include_directories(test_choose_gpu SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  sluice_add_test(workloads_choose_gpu ENVIRONMENT ${SLUICE_DOUBLE_ENV} CUDA_DOUBLE_GPUS=2
                  COMMAND ${SLUICE_MPIRUN_${flavour}} 2 $<TARGET_FILE:test_choose_gpu>)
endif()
