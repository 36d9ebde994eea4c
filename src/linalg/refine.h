/* Iterative refinement: solving to double accuracy with factors in single precision. */
#ifndef SLUICE_LINALG_REFINE_H
#define SLUICE_LINALG_REFINE_H

#include "linalg/factors.h"

struct refinement {
    sluice_factors *coarse;
    sluice_data *A;
    sluice_op op;
    double norm; /* op(A)'s infinity norm */
};

enum { NO_CONVERGENCE = -1 };

/*
 * Solve op(A) X = B, and give the number of corrections; or NO_CONVERGENCE, with X untouched. X may
 * be B. It blocks, and fails, as sluice_read().
 */
sluice_status refine(const struct refinement *refinement, sluice_data *B, sluice_data *X,
                     int *steps);

#endif
