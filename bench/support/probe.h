/*
 * Checks in O(n^2): both sides of the equation that defines a result are multiplied by one random
 * vector, without any BLAS. A, B and C are seeds of random matrices, and results are packed n x n
 * arrays. Each check ends the program if `who` got a wrong answer, or NaN.
 */
#ifndef BENCH_PROBE_H
#define BENCH_PROBE_H

#include <stdint.h>

/* P A = L U, and the pivots are those of partial pivoting. */
void probe_lu(int64_t n, int A, const double *factors, const int64_t pivots[], const char *who);

/* A^T A = R^T R, which holds however Q is stored. */
void probe_qr(int64_t n, int A, const double *factors, const char *who);

/* A B + C = result. */
void probe_gemm(int64_t n, int A, int B, int C, const double *result, const char *who);

#endif
