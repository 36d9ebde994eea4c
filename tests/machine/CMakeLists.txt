sluice_unit_test(placement test_placement.c)
sluice_unit_test(limits test_limits.c)
sluice_unit_test(blas_in_tasks test_blas_in_tasks.c)

# The real BLAS is in these programs too, behind the double that supplies dgemm_.
foreach(kind openblas_pthread openblas_openmp openblas_serial openblas_wheel mkl blis_old blis_new
             unknown)
  string(TOUPPER ${kind} macro)
  add_library(blas_double_${kind} SHARED blas_double.c)
  target_compile_definitions(blas_double_${kind} PRIVATE ${macro})
  set_target_properties(blas_double_${kind} PROPERTIES C_VISIBILITY_PRESET default
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  sluice_unit_test(blas_${kind} test_blas_threads.c)
  target_link_libraries(test_blas_${kind} PRIVATE blas_double_${kind})
endforeach()

add_library(blas_front_double SHARED front_double.c)
set_target_properties(blas_front_double PROPERTIES C_VISIBILITY_PRESET default
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
sluice_test_program(test_blas_behind_shim test_blas_behind_shim.c)
target_link_libraries(test_blas_behind_shim PRIVATE blas_front_double)
sluice_add_test(blas_behind_shim LABELS runtime
                COMMAND test_blas_behind_shim $<TARGET_FILE:blas_double_mkl>
                        $<TARGET_FILE:blas_double_blis_old> $<TARGET_FILE:blas_double_openblas_serial>)
add_dependencies(test_blas_behind_shim blas_double_mkl blas_double_blis_old blas_double_openblas_serial)
