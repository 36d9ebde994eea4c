# The solver against a plain one. Its archive is named by its file, to be linked with the simulator.
sluice_test_program(test_transport_solver test_solver.c random_problem.c reference.c)
target_include_directories(test_transport_solver PRIVATE ${PROJECT_SOURCE_DIR}/apps/transport)
target_link_libraries(test_transport_solver PRIVATE $<TARGET_FILE:transport> sluice_internal
                                                    PkgConfig::JANSSON m)
add_dependencies(test_transport_solver transport)
sluice_add_test(transport_solver COMMAND test_transport_solver LABELS runtime
                ENVIRONMENT SLUICE_GPUS=0)
sluice_threads_test(transport_solver "random_*")
if(SLUICE_HAVE_CUDA)
  foreach(gpus 1 3)
    sluice_add_test(transport_solver_double_${gpus} COMMAND test_transport_solver "random_*"
                    ENVIRONMENT ${SLUICE_DOUBLE_ENV} CUDA_DOUBLE_GPUS=${gpus} CUDA_DOUBLE_MEMORY_MIB=32)
  endforeach()
endif()
