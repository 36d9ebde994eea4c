/* The calls of the BLAS and LAPACK that the benchmarks make, as Fortran declares them. */
#ifndef BENCH_LAPACK_H
#define BENCH_LAPACK_H

#include <stddef.h>

void dgemm_(const char *op_a, const char *op_b, const int *m, const int *n, const int *k,
            const double *alpha, const double *a, const int *lda, const double *b, const int *ldb,
            const double *beta, double *c, const int *ldc, size_t a_length, size_t b_length);
void dpotrf_(const char *uplo, const int *n, double *a, const int *lda, int *info, size_t length);
void dgetrf_(const int *m, const int *n, double *a, const int *lda, int *pivots, int *info);
void dgeqrf_(const int *m, const int *n, double *a, const int *lda, double *tau, double *work,
             const int *work_size, int *info);
void dsposv_(const char *uplo, const int *n, const int *right_hand_sides, double *a, const int *lda,
             const double *b, const int *ldb, double *x, const int *ldx, double *work,
             float *single_work, int *refinements, int *info, size_t length);
void dsgesv_(const int *n, const int *right_hand_sides, double *a, const int *lda, int *pivots,
             const double *b, const int *ldb, double *x, const int *ldx, double *work,
             float *single_work, int *refinements, int *info);
void dgels_(const char *op, const int *m, const int *n, const int *right_hand_sides, double *a,
            const int *lda, double *b, const int *ldb, double *work, const int *work_size,
            int *info, size_t length);

#endif
