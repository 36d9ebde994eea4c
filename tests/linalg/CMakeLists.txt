foreach(name bits blas blas_arguments blas_traffic cholesky distribution locality located qr lu)
  sluice_unit_test(linalg_${name} test_${name}.c)
  target_link_libraries(test_linalg_${name} PRIVATE test_support)
endforeach()
target_sources(test_linalg_blas PRIVATE blas_trials.c)

foreach(name norm factors mixed adopt as_lapack)
  sluice_unit_test(linalg_${name} test_${name}.c)
  target_link_libraries(test_linalg_${name} PRIVATE test_support)
endforeach()

sluice_unit_test(linalg_traffic test_traffic.c ${PROJECT_SOURCE_DIR}/bench/traffic/count.c)
target_include_directories(test_linalg_traffic PRIVATE ${PROJECT_SOURCE_DIR}/bench)

target_sources(test_linalg_qr PRIVATE qr_check.c)

foreach(name factors mixed)
  set(command $<TARGET_FILE:test_linalg_${name}> real)
  if(SLUICE_HAVE_CUDA)
    sluice_add_test(linalg_${name}_on_double COMMAND ${command}
                    ENVIRONMENT ${SLUICE_DOUBLE_ENV} SLUICE_TEST_REQUIRE_GPU=1 CUDA_DOUBLE_GPUS=2
                                CUDA_DOUBLE_MEMORY_MIB=32)
  endif()
  foreach(flavour IN LISTS SLUICE_MPI_FLAVOURS)
    sluice_add_test(linalg_${name}_${flavour} COMMAND ${SLUICE_MPIRUN_${flavour}} 2 ${command}
                    ENVIRONMENT SLUICE_GPUS=0 OPENBLAS_NUM_THREADS=1)
  endforeach()
endforeach()
if(SLUICE_HAVE_CUDA)
  foreach(name adopt as_lapack)
    sluice_add_test(linalg_${name}_on_double COMMAND test_linalg_${name} real
                    ENVIRONMENT ${SLUICE_DOUBLE_ENV} SLUICE_TEST_REQUIRE_GPU=1 CUDA_DOUBLE_GPUS=2
                                CUDA_DOUBLE_MEMORY_MIB=32)
  endforeach()
endif()
sluice_threads_test(linalg_qr "real_threads_*")
