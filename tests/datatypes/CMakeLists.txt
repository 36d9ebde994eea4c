# These link the shared libraries, as users do.
function(datatypes_program name flavour)
  add_executable(${name} ${ARGN} exchanges.c packs.c random_type.c site.c)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${name} PRIVATE sluice_mpi_${flavour} PkgConfig::CMOCKA ${CMAKE_DL_LIBS})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin
                                           ENABLE_EXPORTS ON)
endfunction()

# datatypes_test(NAME FLAVOUR RANKS PROGRAM [VARIABLE=VALUE...])
function(datatypes_test name flavour ranks program)
  sluice_add_test(${name}_${flavour} LABELS mpi TIMEOUT 120 ENVIRONMENT CMOCKA_TEST_ABORT=1 ${ARGN}
                  COMMAND ${SLUICE_MPIRUN_${flavour}} ${ranks} $<TARGET_FILE:${program}>)
endfunction()

# The bundle takes the programs named test_gpu_*, and has MPICH only.
set(gpu_program_mpich test_gpu_datatypes)
set(gpu_program_openmpi test_datatypes_on_gpu_openmpi)
set(ranks_mpich 2) # its ranks spin
set(ranks_openmpi 3)

foreach(flavour IN LISTS SLUICE_MPI_FLAVOURS)
  datatypes_program(test_datatypes_${flavour} ${flavour} test_datatypes.c)
  datatypes_test(datatypes ${flavour} 1 test_datatypes_${flavour})
  datatypes_program(test_halo_${flavour} ${flavour} test_halo.c)
  datatypes_test(halo ${flavour} ${ranks_${flavour}} test_halo_${flavour})

  if(SLUICE_HAVE_CUDA)
    set(program ${gpu_program_${flavour}})
    datatypes_program(${program} ${flavour} test_gpu_datatypes.c aware_mpi.c gpu_site.c)
    target_include_directories(${program} SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
    add_dependencies(${program} cuda_double)
    datatypes_test(gpu_datatypes ${flavour} 2 ${program} ${SLUICE_DOUBLE_ENV} CUDA_DOUBLE_GPUS=2
                   SLUICE_TEST_REQUIRE_GPU=1)
    sluice_add_test(hardware_datatypes_${flavour} LABELS gpu ENVIRONMENT CMOCKA_TEST_ABORT=1
                    COMMAND ${SLUICE_MPIRUN_${flavour}} 2 $<TARGET_FILE:${program}>)
  endif()
endforeach()
