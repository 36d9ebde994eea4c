/* The host's BLAS and LAPACK, which do the arithmetic of the doubled libraries. */
#ifndef SLUICE_TESTS_CUDA_DOUBLE_HOST_BLAS_H
#define SLUICE_TESTS_CUDA_DOUBLE_HOST_BLAS_H

#include <stddef.h>

typedef void gemm_fn(const char *trans_a, const char *trans_b, const int *m, const int *n,
                     const int *k, const void *alpha, const void *a, const int *lda, const void *b,
                     const int *ldb, const void *beta, void *c, const int *ldc, size_t, size_t);
typedef void trsm_fn(const char *side, const char *uplo, const char *trans, const char *diag,
                     const int *m, const int *n, const void *alpha, const void *a, const int *lda,
                     void *b, const int *ldb, size_t, size_t, size_t, size_t);
typedef void herk_fn(const char *uplo, const char *trans, const int *n, const int *k,
                     const void *alpha, const void *a, const int *lda, const void *beta, void *c,
                     const int *ldc, size_t, size_t);
typedef void hemm_fn(const char *side, const char *uplo, const int *m, const int *n,
                     const void *alpha, const void *a, const int *lda, const void *b,
                     const int *ldb, const void *beta, void *c, const int *ldc, size_t, size_t);
typedef void getrf_fn(const int *m, const int *n, void *a, const int *lda, int *pivots, int *info);
typedef void geqrf_fn(const int *m, const int *n, void *a, const int *lda, void *tau, void *work,
                      const int *work_count, int *info);
typedef void potrf_fn(const char *uplo, const int *n, void *a, const int *lda, int *info, size_t);

gemm_fn sgemm_, dgemm_, cgemm_, zgemm_;
trsm_fn strsm_, dtrsm_, ctrsm_, ztrsm_, strmm_, dtrmm_, ctrmm_, ztrmm_;
hemm_fn ssymm_, dsymm_, chemm_, zhemm_;
herk_fn ssyrk_, dsyrk_, cherk_, zherk_, csyrk_, zsyrk_;
getrf_fn sgetrf_, dgetrf_, cgetrf_, zgetrf_;
geqrf_fn sgeqrf_, dgeqrf_, cgeqrf_, zgeqrf_;
potrf_fn spotrf_, dpotrf_, cpotrf_, zpotrf_;

#endif
