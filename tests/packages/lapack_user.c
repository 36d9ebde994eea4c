/* A program that knows LAPACK and not Sluice. It solves a system whose solution is all ones. */
#include <math.h>
#include <stddef.h>
#include <stdio.h>

void dposv_(const char *uplo, const int *n, const int *nrhs, double *a, const int *lda, double *b,
            const int *ldb, int *info, size_t uplo_length);

enum { N = 100 };

int main(void)
{
    static double a[N][N];
    static double b[N];
    for (int i = 0; i < N; i++) {
        for (int j = 0; j < N; j++) {
            a[i][j] = (i * j) % 7 + (i == j ? 8 * N : 0);
            b[i] += a[i][j];
        }
    }
    const int n = N;
    const int one = 1;
    int info = -1;
    dposv_("L", &n, &one, a[0], &n, b, &n, &info, 1);
    for (int i = 0; i < N; i++)
        if (!(fabs(b[i] - 1) < 1e-12))
            return puts("wrong solution"), 1;
    return info != 0;
}
