/* What each method of factorization offers behind sluice_factors. */
#ifndef SLUICE_LINALG_FACTORS_H
#define SLUICE_LINALG_FACTORS_H

#include "matrix/matrix.h"

#include <sluice/factors.h>

/* The callers have checked the arguments. Every function here only submits, unless it says so. */
struct factors_ops {
    /*
     * Solve op(A) X = B, as sluice_solve() does, but without looking for a singular A. B and X have
     * the factors' type, and X is B only if A is square.
     */
    void (*solve)(sluice_factors *factors, sluice_op op, sluice_data *B, sluice_data *X);
    /* It accepts what a failure left half built. */
    void (*destroy)(sluice_factors *factors);
};

/* The start of each method's own record. */
struct sluice_factors {
    const struct factors_ops *ops;
    sluice_flow *flow;
    sluice_method method;
    sluice_data *A;
    /* Holds the triangle with the pivots in its first rows and columns: A, or a copy of it. */
    sluice_data *triangle;
};

/* A is a full matrix of this flow, of a floating-point type. They fail the flow if they fail. */
sluice_status lu_factor(sluice_flow *flow, sluice_data *A, sluice_factors **out);
sluice_status qr_factor(sluice_flow *flow, sluice_data *A, sluice_factors **out);
sluice_status lq_factor(sluice_flow *flow, sluice_data *A, sluice_factors **out);

/* These two are what sluice_factor_tile() gives. */
int64_t lu_tile_size(sluice_flow *flow, sluice_type type, int64_t rows, int64_t cols);
int64_t qr_tile_size(sluice_flow *flow, sluice_type type, int64_t rows, int64_t cols);

#endif
