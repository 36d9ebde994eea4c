# Each call of a kind fails in turn; see sweep.h. The linker puts the stand-ins in their place.
if(SLUICE_SANITIZE MATCHES thread) # most trials run in the simulator's one thread
  return()
endif()

add_library(fault_sweep OBJECT failing_io.c failing_memory.c ledger.c scenarios.c sweep.c)
target_include_directories(fault_sweep PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(fault_sweep PUBLIC sluice_internal PkgConfig::CMOCKA)
foreach(call aligned_alloc calloc free madvise malloc mmap munmap newlocale posix_memalign
             pthread_create pthread_join realloc strdup strndup vasprintf
             access faccessat fallocate fchmod fchown fclose fcntl fdopen fopen fstat fsync ftruncate
             gzdopen linkat mkostemp open pread pwrite read readlink rename stat statfs statvfs write)
  target_link_options(fault_sweep INTERFACE -Wl,--wrap=${call})
endforeach()

set(quick OPENBLAS_NUM_THREADS=1)
set(thorough LABELS thorough TIMEOUT 1800 ENVIRONMENT SLUICE_TEST_THOROUGH=1 ${quick})

sluice_test_program(test_faults test_faults.c)
target_link_libraries(test_faults PRIVATE fault_sweep)
sluice_add_test(faults COMMAND test_faults LABELS runtime ENVIRONMENT ${quick})
sluice_add_test(faults_thorough COMMAND test_faults ${thorough})

sluice_add_test(faults_in_5000_schedules COMMAND test_flow_random_graphs on_machines_that_fail
                ${thorough} SLUICE_TEST_ROUNDS=100)

if(SLUICE_HAVE_CUDA)
  sluice_test_program(test_cuda_faults test_cuda_faults.c failing_cuda.c)
  target_link_libraries(test_cuda_faults PRIVATE fault_sweep double_cuda1)
  target_link_options(test_cuda_faults PRIVATE -Wl,--wrap=dlsym)
  add_dependencies(test_cuda_faults cuda_double)
  set(on_double ${SLUICE_DOUBLE_ENV} CUDA_DOUBLE_MEMORY_MIB=32)
  sluice_add_test(faults_cuda COMMAND test_cuda_faults ENVIRONMENT ${quick} ${on_double})
  sluice_add_test(faults_cuda_thorough COMMAND test_cuda_faults ${thorough} ${on_double})
endif()

foreach(flavour IN LISTS SLUICE_MPI_FLAVOURS)
  set(target test_mpi_faults_${flavour})
  sluice_test_program(${target} test_mpi_faults.c failing_mpi.c
                      $<TARGET_OBJECTS:sluice_mpi_${flavour}>)
  target_link_libraries(${target} PRIVATE fault_sweep mpi_${flavour})
  set(mpirun ${SLUICE_MPIRUN_${flavour}})
  sluice_add_test(faults_${flavour} COMMAND ${mpirun} 2 $<TARGET_FILE:${target}> LABELS mpi
                  ENVIRONMENT ${quick} CMOCKA_TEST_ABORT=1)
  # A broken flow keeps its communicators, and MPICH has only 2,048, so each test has its own job.
  foreach(test in_a_flow in_streams in_long_messages in_datatypes_and_halos)
    sluice_add_test(faults_${flavour}_${test} COMMAND ${mpirun} 3 $<TARGET_FILE:${target}> ${test}
                    ${thorough} CMOCKA_TEST_ABORT=1)
  endforeach()
endforeach()
