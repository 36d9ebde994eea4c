/* BLAS and LAPACK by type. Fortran takes arguments by address, so all types share a signature. */
#ifndef SLUICE_KERNELS_CPU_BLAS_H
#define SLUICE_KERNELS_CPU_BLAS_H

#include <sluice/data.h>

typedef void gemm_fn(const char *trans_a, const char *trans_b, const int *m, const int *n,
                     const int *k, const void *alpha, const void *a, const int *lda, const void *b,
                     const int *ldb, const void *beta, void *c, const int *ldc, size_t, size_t);
typedef void herk_fn(const char *uplo, const char *trans, const int *n, const int *k,
                     const void *alpha, const void *a, const int *lda, const void *beta, void *c,
                     const int *ldc, size_t, size_t);
typedef void trsm_fn(const char *side, const char *uplo, const char *trans, const char *diag,
                     const int *m, const int *n, const void *alpha, const void *a, const int *lda,
                     void *b, const int *ldb, size_t, size_t, size_t, size_t);
typedef void potrf_fn(const char *uplo, const int *n, void *a, const int *lda, int *info, size_t);

struct blas {
    gemm_fn *gemm;
    herk_fn *herk; /* syrk for real types, which reads "C" as a plain transpose */
    trsm_fn *trsm;
    potrf_fn *potrf;
    const void *one, *minus_one; /* a complex one starts with the real one that herk wants */
};

/* For the four floating-point types. */
const struct blas *blas_for(sluice_type type);

#endif
