/*
 * A dense system with known answers: A = D + u u^T with a diagonal D, and b = A x.
 *
 * All are small integers, and so exact in single precision. They are random, so a tile in the wrong
 * place shows, and none is zero. D grows with n, which keeps the condition number near 200.
 */
#ifndef SLUICE_TESTS_SLOW_KNOWN_H
#define SLUICE_TESTS_SLOW_KNOWN_H

#include <stdint.h>

enum { KNOWN_MOST_ORDER = 1000000 };

struct known {
    int64_t n;
    float *d, *u, *x, *b;
};

struct known known_create(int64_t n);
void known_destroy(struct known *known);

/* Write the n entries of A's column j. */
void known_column(const struct known *known, int64_t j, float column[]);

/* These fail the test if an answer is wrong, or NaN. `factor` is L in a packed n x n array. */
void known_check_factor(const struct known *known, const float factor[]);
void known_check_answers(const struct known *known, const float x[], double logdet);

#endif
