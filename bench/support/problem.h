/*
 * The matrix that Cholesky factors: A(i, j) = r^|i - j| with r = exp(-1 / n).
 *
 * Its factor, determinant and inverse have closed forms. No entry is small, so every update of a
 * factorization shows in the result, and none is slowed by subnormal numbers.
 */
#ifndef BENCH_PROBLEM_H
#define BENCH_PROBLEM_H

#include <sluice/data.h>

struct problem {
    int64_t n;
    double *powers; /* r^|k| for k from 1 - n to n - 1 */
};

struct problem problem_create(int64_t n);
void problem_destroy(struct problem *problem);

/* The n entries of column j. */
const double *problem_column(const struct problem *problem, int64_t j);

/* A sluice_fill, whose context is the problem. */
sluice_status problem_fill_tile(void *problem, const sluice_tile *tile);

/* Write one triangle of A into a packed n x n array. */
void problem_fill_array(const struct problem *problem, sluice_part part, double *array);

/* The rate in GFlop/s of a factorization that took `seconds`. */
double problem_rate(const struct problem *problem, double seconds);

/* These end the program if `who` got a wrong answer, or NaN. */
void problem_check_logdet(const struct problem *problem, double logdet, const char *who);
void problem_check_factor(const struct problem *problem, sluice_part part, const double *array,
                          const char *who);
/* `x` solves A x = b for a b of ones. */
void problem_check_solution(const struct problem *problem, const double *x, const char *who);

/* A zeroed, resident array that asks for huge pages, as NumPy's do. Release it with free(). */
double *array_create(int64_t count);

const char *part_name(sluice_part part);

#endif
