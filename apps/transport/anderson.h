/*
 * Anderson acceleration. Of the last guesses, find the combination whose residuals cancel best; the
 * same combination of their images is the next guess. On a linear problem it is GMRES, until the
 * oldest guess is dropped.
 */
#ifndef TRANSPORT_ANDERSON_H
#define TRANSPORT_ANDERSON_H

#include "problem.h"

/* The guesses lie in a ring, and the first `count` places are filled. */
struct anderson {
    int capacity, count, newest;
    double products[MOST_HISTORY][MOST_HISTORY]; /* of their residuals */
};

/* Make room for another guess, at `newest`. */
void anderson_advance(struct anderson *anderson);

/* The products of the newest residual with all `count`. */
void anderson_record(struct anderson *anderson, const double products[]);

/* They sum to 1. */
void anderson_weights(const struct anderson *anderson, double weights[]);

#endif
