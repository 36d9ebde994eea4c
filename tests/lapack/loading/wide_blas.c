/* Just enough of a BLAS with 64-bit integers, which insists on the options' lengths. */
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC visibility push(default)

void dscal_(const int64_t *n, const double *alpha, double *x, const int64_t *step)
{
    for (int64_t i = 0; i < *n; i++)
        x[i * *step] *= *alpha;
}

void dgemm_(const char *trans_a, const char *trans_b, const int64_t *m, const int64_t *n,
            const int64_t *k, const double *alpha, const double *a, const int64_t *lda,
            const double *b, const int64_t *ldb, const double *beta, double *c, const int64_t *ldc,
            size_t length_a, size_t length_b)
{
    if (*trans_a != 'N' || *trans_b != 'N' || *beta != 0 || length_a != 1 || length_b != 1)
        abort();
    for (int64_t j = 0; j < *n; j++) {
        for (int64_t i = 0; i < *m; i++) {
            c[i + j * *ldc] = 0;
            for (int64_t l = 0; l < *k; l++)
                c[i + j * *ldc] += *alpha * a[i + l * *lda] * b[l + j * *ldb];
        }
    }
}

/* For one row times another, by rows. It insists on leading dimensions that need 64 bits. */
void cblas_dgemm(int layout, int trans_a, int trans_b, int64_t m, int64_t n, int64_t k,
                 double alpha, const double *a, int64_t lda, const double *b, int64_t ldb,
                 double beta, double *c, int64_t ldc)
{
    if (layout != 101 || trans_a != 111 || trans_b != 111 || m != 1 || k != 1 || beta != 0 ||
        lda != INT64_C(1) << 56 || ldb != lda || ldc != lda)
        abort();
    for (int64_t j = 0; j < n; j++)
        c[j] = alpha * a[0] * b[j];
}
