sluice_unit_test(device_share test_share.c)

sluice_test_program(test_device_absent test_absent.c)
if(NOT SLUICE_HAVE_CUDA)
  sluice_add_test(device_without_cuda COMMAND test_device_absent 0
                  "gpu: none: this Sluice was built without CUDA")
  return()
endif()

sluice_test_program(test_double_open test_open.c)
target_link_libraries(test_double_open PRIVATE double_cuda1)
sluice_add_test(double_open COMMAND test_double_open LABELS runtime ENVIRONMENT ${SLUICE_DOUBLE_ENV})

sluice_test_program(test_gpu_seats test_seats.c)
sluice_add_test(hardware_seats COMMAND test_gpu_seats LABELS gpu)
sluice_add_test(double_seats COMMAND test_gpu_seats LABELS runtime
                ENVIRONMENT ${SLUICE_DOUBLE_ENV} SLUICE_TEST_REQUIRE_GPU=1 CUDA_DOUBLE_GPUS=2
                            CUDA_DOUBLE_MEMORY_MIB=32)

sluice_test_program(test_device_libraries test_libraries.c)
sluice_add_test(device_libraries COMMAND test_device_libraries)

sluice_test_program(test_device_search test_search.c)
sluice_add_test(device_search COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/search.sh
                                      $<TARGET_FILE:test_device_search> ${SLUICE_DOUBLE_DIR})

# An empty file ahead on the library path hides that library, even if the machine has a real one.
function(test_without name gpus fact)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/without_${name})
  foreach(library IN LISTS ARGN)
    file(WRITE ${folder}/${library} "")
  endforeach()
  string(REPLACE "PATH=" "PATH=${folder}:" environment ${SLUICE_DOUBLE_ENV})
  sluice_add_test(device_without_${name} COMMAND test_device_absent ${gpus} ${fact}
                  ENVIRONMENT ${environment})
endfunction()

test_without(driver 0 "gpu: none: the NVIDIA driver is not installed" libcuda.so.1)
test_without(cusolver 1 "warning: GPU 0 factors diagonal tiles slowly" libcusolver.so.11
             libcusolver.so.12)

test_without(fitting_cusolver 1 "undefined symbol: cublasOfALaterRelease")
set(mismatched ${CMAKE_CURRENT_BINARY_DIR}/without_fitting_cusolver)
file(MAKE_DIRECTORY ${mismatched})
file(CREATE_LINK libcusolver.so.12 ${mismatched}/libcusolver.so.11 SYMBOLIC)
add_library(mismatched_cusolver MODULE mismatched_cusolver.c)
target_link_options(mismatched_cusolver PRIVATE -Wl,-z,lazy)
set_target_properties(mismatched_cusolver PROPERTIES OUTPUT_NAME cusolver SUFFIX .so.12
                      C_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY ${mismatched})

foreach(library libcublas.so.12 libcublas.so.13) # cuSOLVER is also looked for beside these
  foreach(folder ${CMAKE_CURRENT_BINARY_DIR}/without_cusolver ${mismatched})
    file(CREATE_LINK ${SLUICE_DOUBLE_DIR}/${library} ${folder}/${library} SYMBOLIC)
  endforeach()
endforeach()

sluice_add_test(device_with_bad_cusolver
                COMMAND test_device_absent 1 "without cuSOLVER: getrf on the GPU failed"
                ENVIRONMENT ${SLUICE_DOUBLE_ENV} CUDA_DOUBLE_FAULTS=bad-solver)
sluice_add_test(device_volta COMMAND test_device_absent 1 "cuBLAS 12, built with"
                ENVIRONMENT ${SLUICE_DOUBLE_ENV} CUDA_DOUBLE_FAULTS=volta)

find_file(SLUICE_CUDA_STUB stubs/libcuda.so HINTS ${CUDAToolkit_LIBRARY_DIR} NO_DEFAULT_PATH)
if(SLUICE_CUDA_STUB)
  file(CREATE_LINK ${SLUICE_CUDA_STUB} ${CMAKE_CURRENT_BINARY_DIR}/libcuda.so.1 SYMBOLIC)
  sluice_add_test(device_with_stub COMMAND test_device_absent 0 "is the toolkit's stub"
                  ENVIRONMENT LD_LIBRARY_PATH=${CMAKE_CURRENT_BINARY_DIR}:$ENV{LD_LIBRARY_PATH})
endif()
