/* Sweeping until the flux stands still. */
#ifndef TRANSPORT_ITERATION_H
#define TRANSPORT_ITERATION_H

#include "sweep.h"

struct iteration {
    struct pass pass; /* but for its guess and image */
    bool seeks_k;     /* else `pass.fission_factor` stays */
    double tolerance;
    int64_t step;
    double released; /* by the time step before, over a cell's volume */

    /* What came of it. */
    int64_t sweeps;
    double residual, balance_error, k;
    double sums[SUM_COUNT]; /* of the result */
};

/* Start from the solver's guess. Afterwards its result is the image of its guess. */
sluice_status iteration_run(struct solver *solver, struct iteration *iteration);

#endif
