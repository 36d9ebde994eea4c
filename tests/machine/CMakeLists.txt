sluice_unit_test(placement test_placement.c)
sluice_unit_test(limits test_limits.c)
sluice_unit_test(blas_in_tasks test_blas_in_tasks.c)

# The real BLAS is in these programs too, behind the double that supplies dgemm_.
foreach(kind openblas_pthread openblas_openmp openblas_serial mkl blis_old blis_new unknown)
  string(TOUPPER ${kind} macro)
  add_library(blas_double_${kind} SHARED blas_double.c)
  target_compile_definitions(blas_double_${kind} PRIVATE ${macro})
  set_target_properties(blas_double_${kind} PROPERTIES C_VISIBILITY_PRESET default
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  sluice_unit_test(blas_${kind} test_blas_threads.c)
  target_link_libraries(test_blas_${kind} PRIVATE blas_double_${kind})
endforeach()

add_library(blas_front_double SHARED front_double.c)
target_link_libraries(blas_front_double PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(blas_front_double PROPERTIES C_VISIBILITY_PRESET default
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
sluice_test_program(test_blas_behind_shim test_blas_behind_shim.c)
target_link_libraries(test_blas_behind_shim PRIVATE blas_front_double)

# test_behind_shim(BLAS LAPACK): the doubles to which the shim forwards.
function(test_behind_shim blas lapack)
  sluice_add_test(blas_behind_shim_${blas} LABELS runtime
                  COMMAND test_blas_behind_shim $<TARGET_FILE:blas_double_${blas}>
                          $<TARGET_FILE:blas_double_${lapack}>)
  add_dependencies(test_blas_behind_shim blas_double_${blas} blas_double_${lapack})
endfunction()
test_behind_shim(mkl mkl)
test_behind_shim(blis_new openblas_pthread)
test_behind_shim(unknown openblas_serial)
