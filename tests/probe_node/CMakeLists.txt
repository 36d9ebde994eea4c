foreach(kind right wrong stuck)
  add_library(plain_blas_${kind} MODULE plain_blas.c)
  set_target_properties(plain_blas_${kind} PROPERTIES C_VISIBILITY_PRESET default
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endforeach()
target_compile_definitions(plain_blas_wrong PRIVATE IS_WRONG)
target_compile_definitions(plain_blas_stuck PRIVATE IS_STUCK)

sluice_unit_test(probe_sums test_sums.c)
sluice_unit_test(probe_node test_node.c)
target_compile_definitions(test_probe_node PRIVATE HERE="${CMAKE_CURRENT_BINARY_DIR}")
target_link_options(test_probe_node PRIVATE -Wl,--wrap=pread)
add_dependencies(test_probe_node plain_blas_right plain_blas_wrong)

if(NOT SLUICE_HAVE_CUDA)
  return()
endif()
set(on_double ${SLUICE_DOUBLE_ENV} SLUICE_TEST_REQUIRE_GPU=1 CUDA_DOUBLE_MEMORY_MIB=8
              OPENBLAS_NUM_THREADS=1)
sluice_test_program(test_gpu_probe test_gpu.c)
sluice_add_test(hardware_probe COMMAND test_gpu_probe LABELS gpu)
sluice_add_test(gpu_probe_three COMMAND test_gpu_probe LABELS runtime
                ENVIRONMENT ${on_double} CUDA_DOUBLE_GPUS=3)
foreach(flavour IN LISTS SLUICE_MPI_FLAVOURS)
  sluice_add_test(gpu_probe_3_ranks_2_gpus_${flavour}
                  COMMAND ${SLUICE_MPIRUN_${flavour}} 3 $<TARGET_FILE:test_gpu_probe>
                  ENVIRONMENT ${on_double} CUDA_DOUBLE_GPUS=2 CUDA_DOUBLE_MEMORY_MIB=16)
endforeach()
sluice_test_program(test_double_probe test_faults.c)
target_link_libraries(test_double_probe PRIVATE double_cuda1)
sluice_add_test(double_probe COMMAND test_double_probe LABELS runtime ENVIRONMENT ${on_double})
