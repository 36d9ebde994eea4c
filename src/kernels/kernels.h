/* What is done to one tile. Each kernel takes a `struct tile_op` as its value. */
#ifndef SLUICE_KERNELS_KERNELS_H
#define SLUICE_KERNELS_KERNELS_H

#include <sluice/task.h>

/* BLAS's letters: side L or R, uplo L or U, trans N or C. */
struct tile_op {
    char side, uplo, trans_a, trans_b;
};

/* (A): its Cholesky factor, in the `uplo` triangle. The other triangle is left as it is. */
extern const sluice_kernel tile_potrf;
/* (T, B): B = trans_a(T)^-1 B on the left, or B trans_a(T)^-1 on the right; T is `uplo`. */
extern const sluice_kernel tile_trsm;
/* (A, C): C -= trans_a(A) trans_a(A)^H, in the `uplo` triangle alone. */
extern const sluice_kernel tile_herk;
/* (A, B, C): C -= trans_a(A) trans_b(B). */
extern const sluice_kernel tile_gemm;

/* (A, s): the double s = the sum of ln |Re a_ii|. It takes no value. */
extern const sluice_kernel tile_log_diagonal;

/* The failure of tile_potrf; `column` counts from 1, in the whole matrix. */
sluice_status fail_not_positive_definite(int64_t column);

sluice_body potrf_cpu, trsm_cpu, herk_cpu, gemm_cpu, log_diagonal_cpu;
sluice_body potrf_cuda, trsm_cuda, herk_cuda, gemm_cuda; /* only with SLUICE_HAVE_CUDA */

#endif
