set(shim $<TARGET_FILE:sluice_shim_lapack>)
set(on_cores SLUICE_GPUS=0 SLUICE_THREADS=2)
set(on_double ${SLUICE_DOUBLE_ENV} SLUICE_TEST_REQUIRE_GPU=1 CUDA_DOUBLE_MEMORY_MIB=8)

add_library(lapack_rig OBJECT arrays.c child.c contract.c samples.c)
target_include_directories(lapack_rig PUBLIC .. ${PROJECT_SOURCE_DIR}/include
                           ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/shims/lapack)
target_link_libraries(lapack_rig PUBLIC PkgConfig::CMOCKA Threads::Threads m ${CMAKE_DL_LIBS})

# lapack_program(NAME SOURCE...): it links the shim first, and finds routines by their names.
function(lapack_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE lapack_rig sluice_shim_lapack LAPACK::LAPACK)
  target_link_options(${name} PRIVATE LINKER:--no-as-needed)
  set_target_properties(${name} PROPERTIES ENABLE_EXPORTS ON
                                           RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
endfunction()

lapack_program(test_lapack_contract test_contract.c)
lapack_program(test_lapack_process test_process.c)
sluice_test_program(test_lapack_choice test_choice.c
                    ${PROJECT_SOURCE_DIR}/shims/lapack/engine/choice.c)
target_include_directories(test_lapack_choice PRIVATE ${PROJECT_SOURCE_DIR}/shims/lapack)
sluice_add_test(lapack_contract COMMAND test_lapack_contract ENVIRONMENT ${on_cores})
sluice_add_test(lapack_process COMMAND test_lapack_process
                ENVIRONMENT SLUICE_GPUS=0 OPENBLAS_NUM_THREADS=1)
sluice_add_test(lapack_choice COMMAND test_lapack_choice)

if(SLUICE_HAVE_CUDA)
  lapack_program(test_gpu_lapack test_gpu.c)
  target_include_directories(test_gpu_lapack SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  lapack_program(test_lapack_faults test_faults.c)
  target_link_libraries(test_lapack_faults PRIVATE double_cuda1)
  sluice_add_test(hardware_lapack COMMAND test_gpu_lapack LABELS gpu)
  sluice_add_test(gpu_lapack_one COMMAND test_gpu_lapack ENVIRONMENT ${on_double})
  sluice_add_test(gpu_lapack_three COMMAND test_gpu_lapack LABELS thorough
                  ENVIRONMENT ${on_double} CUDA_DOUBLE_GPUS=3 CUDA_DOUBLE_SEED=2)
  sluice_add_test(lapack_faults COMMAND test_lapack_faults ENVIRONMENT ${on_double})
endif()

add_executable(lapack_host loading/host.c)
target_link_libraries(lapack_host PRIVATE ${CMAKE_DL_LIBS})
add_library(lapack_wide_blas SHARED loading/wide_blas.c)
add_library(lapack_module MODULE loading/module.c)
target_compile_definitions(lapack_module PRIVATE INTEGER=int ENTRY=multiply)
target_link_libraries(lapack_module PRIVATE LAPACK::LAPACK)
add_library(lapack_wide_module MODULE loading/module.c)
target_compile_definitions(lapack_wide_module PRIVATE INTEGER=int64_t ENTRY=multiply)
target_link_libraries(lapack_wide_module PRIVATE lapack_wide_blas)
add_executable(lapack_linked loading/module.c)
target_compile_definitions(lapack_linked PRIVATE INTEGER=int ENTRY=main)
target_link_libraries(lapack_linked PRIVATE sluice_shim_lapack LAPACK::LAPACK)
target_link_options(lapack_linked PRIVATE LINKER:--as-needed)
set_target_properties(lapack_host lapack_wide_blas lapack_module lapack_wide_module lapack_linked
                      PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
                                 LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
sluice_add_test(lapack_loading ENVIRONMENT ${on_cores}
                COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/loading/loading.sh ${shim}
                        $<TARGET_FILE:lapack_host> $<TARGET_FILE:lapack_module>
                        $<TARGET_FILE:lapack_wide_module> $<TARGET_FILE:lapack_linked>)

find_path(SLUICE_LAPACK_TESTERS lapack/xlintstd PATHS ENV CMAKE_PREFIX_PATH /usr
          PATH_SUFFIXES lib/${CMAKE_LIBRARY_ARCHITECTURE} NO_DEFAULT_PATH)

# tester(NAME KIND PRECISIONS "SIZES" [errors] [LABELS ...] ENVIRONMENT ...); see testers.sh.
function(tester name kind precisions sizes)
  cmake_parse_arguments(TESTER errors "" "LABELS;ENVIRONMENT" ${ARGN})
  sluice_add_test(lapack_${kind}_${name} LABELS ${TESTER_LABELS} ENVIRONMENT ${TESTER_ENVIRONMENT}
                  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/testers.sh ${shim} ${SLUICE_LAPACK_TESTERS}
                          ${kind} ${precisions} ${sizes} $<$<BOOL:${TESTER_errors}>:errors>
                  TIMEOUT 900)
endfunction()

set(places cores)
set(quick_on_cores sdcz)
set(quick_on_double d)
if(SLUICE_HAVE_CUDA)
  list(APPEND places double)
endif()
foreach(place IN LISTS places)
  set(small ${on_${place}} SLUICE_TILE=4)
  tester(${place} lin ${quick_on_${place}} "0 6" ENVIRONMENT ${small})
  tester(${place} mixed d "0 2 2 2 2 2 2 9" ENVIRONMENT ${small})
  tester(${place} blas sdcz "0 6" ENVIRONMENT ${small})

  set(thorough LABELS thorough ENVIRONMENT ${on_${place}})
  foreach(precision s d c z)
    tester(${place}_small_${precision} lin ${precision} "0 1 2 11" ${thorough} SLUICE_TILE=4)
    tester(${place}_large_${precision} lin ${precision} "20 70" ${thorough} SLUICE_TILE=16 NRHS=16)
  endforeach()
  tester(${place}_large mixed d "0 1 2 17 64 131" ${thorough} SLUICE_TILE=16 NRHS=16)
  tester(${place}_large blas sdcz "0 1 2 23 65" ${thorough} SLUICE_TILE=20)
endforeach()

# Netlib's library behind the shim, which calls its own routines through it, and reports bad calls.
set(netlib ${on_cores} SLUICE_TILE=4
           LD_LIBRARY_PATH=${SLUICE_LAPACK_TESTERS}/lapack:${SLUICE_LAPACK_TESTERS}/blas)
tester(errors lin sdcz 2 errors ENVIRONMENT ${netlib})
tester(errors mixed d 2 errors ENVIRONMENT ${netlib})
tester(errors blas sdcz 2 errors ENVIRONMENT ${netlib})
# CBLAS's testers need Netlib's library, for a variable of its own.
tester(errors cblas sdcz "0 2 5" errors ENVIRONMENT ${netlib})
