sluice_unit_test(profile test_profile.c)

sluice_test_program(test_profile_cache test_cache.c ../cli/run.c)
target_compile_definitions(test_profile_cache PRIVATE BIN="$<TARGET_FILE_DIR:sluice_cli>")
add_dependencies(test_profile_cache sluice_cli)
sluice_add_test(profile_cache COMMAND test_profile_cache ENVIRONMENT SLUICE_GPUS=0)
if(SLUICE_MPI_FLAVOURS)
  list(GET SLUICE_MPI_FLAVOURS -1 flavour)
  sluice_add_test(profile_cache_${flavour} COMMAND test_profile_cache ${SLUICE_MPIRUN_${flavour}}
                  ENVIRONMENT SLUICE_GPUS=0)
  sluice_add_test(profile_reaches_the_mpi_shim
                  COMMAND $<TARGET_FILE:sluice_cli> run -- printenv SLUICE_FUSION_BYTES
                  ENVIRONMENT SLUICE_MPI=${flavour} SLUICE_PROFILE=${CMAKE_CURRENT_SOURCE_DIR}/even.json)
  set_tests_properties(profile_reaches_the_mpi_shim PROPERTIES PASS_REGULAR_EXPRESSION "^8388608\n")
endif()

sluice_unit_test(background test_background.c)
target_link_libraries(test_background PRIVATE test_support)

# Without CUDA, the algorithms' kernels have no body for a GPU, not even a simulated one.
if(NOT SLUICE_HAVE_CUDA)
  return()
endif()
sluice_unit_test(hybrid test_hybrid.c)
target_link_libraries(test_hybrid PRIVATE test_support)

set(even SLUICE_PROFILE=${CMAKE_CURRENT_SOURCE_DIR}/even.json SLUICE_HYBRID=1)
set(on_double ${even} ${SLUICE_DOUBLE_ENV} SLUICE_TEST_REQUIRE_GPU=1 CUDA_DOUBLE_MEMORY_MIB=32
              OPENBLAS_NUM_THREADS=1)
target_compile_definitions(test_hybrid PRIVATE EVEN="${CMAKE_CURRENT_SOURCE_DIR}/even.json")
sluice_add_test(hardware_hybrid COMMAND test_hybrid real LABELS gpu ENVIRONMENT ${even})
sluice_add_test(hybrid_on_double COMMAND test_hybrid real LABELS runtime
                ENVIRONMENT ${on_double} CUDA_DOUBLE_GPUS=2 SLUICE_THREADS=3)
if(SLUICE_MPI_FLAVOURS)
  sluice_add_test(hybrid_on_double_${flavour} ENVIRONMENT ${on_double} CUDA_DOUBLE_GPUS=2
                  COMMAND ${SLUICE_MPIRUN_${flavour}} 2 $<TARGET_FILE:test_hybrid> real)
endif()
