/*
 * Anderson acceleration. Of the last guesses, find the combination whose residuals cancel best; the
 * same combination of their images is the next guess. On a linear problem it is GMRES, until the
 * oldest guess is dropped.
 */
#ifndef TRANSPORT_ANDERSON_H
#define TRANSPORT_ANDERSON_H

#include "problem.h"

/* The first `count` places hold guesses. */
struct anderson {
    int capacity, count, newest;
    bool keeps_landmarks; /* some old guesses too; they mislead if the problem is far from linear */
    int64_t guesses, numbers[MOST_HISTORY];
    double products[MOST_HISTORY][MOST_HISTORY]; /* of their residuals */
};

/* Make room for another guess, at `newest`. */
void anderson_advance(struct anderson *anderson);

/* The products of the newest residual with all `count`. */
void anderson_record(struct anderson *anderson, const double products[]);

/* They sum to 1. */
void anderson_weights(const struct anderson *anderson, double weights[]);

#endif
