/* A BLAS of plain loops. With IS_WRONG, its double precision spoils the last element, and with
 * IS_STUCK it never returns. */
#include <math.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

#ifdef IS_WRONG
#define LAST_FACTOR NAN
#elif defined(IS_STUCK)
#define LAST_FACTOR pause()
#else
#define LAST_FACTOR 1
#endif

/* C = A B */
#define GEMM(name, real, last_factor)                                                              \
    void name(const char *trans_a, const char *trans_b, const int *m, const int *n, const int *k,  \
              const real *alpha, const real A[], const int *lda, const real B[], const int *ldb,   \
              const real *beta, real C[], const int *ldc)                                          \
    {                                                                                              \
        (void)trans_a, (void)trans_b, (void)alpha, (void)beta;                                     \
        for (int at = 0; at < *m * *n; at++) {                                                     \
            const int i = at % *m, j = at / *m;                                                    \
            real sum = 0;                                                                          \
            for (int l = 0; l < *k; l++)                                                           \
                sum += A[i + l * *lda] * B[l + j * *ldb];                                          \
            C[i + j * *ldc] = at == *m * *n - 1 ? sum * (last_factor) : sum;                       \
        }                                                                                          \
    }

GEMM(sgemm_, float, 1)
GEMM(dgemm_, double, LAST_FACTOR)
