# The shapes of the other vector units, in whatever instructions this CPU has.
add_library(emulated_kernels INTERFACE)
micro_kernels(emulated_kernels like_avx512 ${SLUICE_AVX512_SHAPE} -O0 -Wno-psabi)
micro_kernels(emulated_kernels like_neon ${SLUICE_NEON_SHAPE} -O0)

sluice_test_program(test_kernels_blocked test_blocked.c)
target_link_libraries(test_kernels_blocked PRIVATE emulated_kernels)
sluice_add_test(kernels_blocked COMMAND test_kernels_blocked)

# Whatever the table chooses for this CPU, both ways must work.
foreach(name blas cholesky lu qr)
  foreach(kernels blas own)
    sluice_add_test(kernels_${kernels}_${name} LABELS thorough ENVIRONMENT SLUICE_GPUS=0
                    SLUICE_KERNELS=${kernels} COMMAND test_linalg_${name})
  endforeach()
endforeach()

sluice_test_program(test_kernels_packed_once test_packed_once.c)
target_link_libraries(test_kernels_packed_once PRIVATE test_support)
sluice_add_test(kernels_packed_once COMMAND test_kernels_packed_once LABELS runtime
                ENVIRONMENT SLUICE_GPUS=0 SLUICE_KERNELS=own)

sluice_add_test(kernels_neon LABELS thorough COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/neon.sh
                ${PROJECT_SOURCE_DIR} ${SLUICE_NEON_SHAPE} ${SLUICE_NEON_GCC_FLAGS})
