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
typedef void hemm_fn(const char *side, const char *uplo, const int *m, const int *n,
                     const void *alpha, const void *a, const int *lda, const void *b,
                     const int *ldb, const void *beta, void *c, const int *ldc, size_t, size_t);
typedef void getrf_fn(const int *m, const int *n, void *a, const int *lda, int *pivots, int *info);
typedef void geqrt2_fn(const int *m, const int *n, void *a, const int *lda, void *t, const int *ldt,
                       int *info);

struct blas {
    gemm_fn *gemm;
    hemm_fn *hemm;
    herk_fn *herk, *syrk;
    trsm_fn *trsm, *trmm;
    potrf_fn *potrf;
    getrf_fn *getrf;
    geqrt2_fn *geqrt2;
};

/* A scalar in a type's precision. A complex one starts with the real one, which herk wants. */
union scalar {
    float _Complex in_single;
    double _Complex in_double;
};

union scalar scalar_for(sluice_type type, double _Complex value);

/* For the four floating-point types. */
const struct blas *blas_for(sluice_type type);

/* A tile in the integers that BLAS takes. */
struct fortran_tile {
    void *data;
    int rows, cols, ld;
};

static inline struct fortran_tile fortran_tile(const sluice_tile *tile)
{
    return (struct fortran_tile){tile->data, (int)tile->rows, (int)tile->cols,
                                 tile->ld > 1 ? (int)tile->ld : 1};
}

#endif
