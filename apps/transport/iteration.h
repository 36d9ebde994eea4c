/* Sweeping until the flux stands still. */
#ifndef TRANSPORT_ITERATION_H
#define TRANSPORT_ITERATION_H

#include "sweep.h"

struct iteration {
    struct pass pass; /* but for its guess and image */
    bool seeks_k;     /* else `pass.fission_factor` stays */
    double tolerance;
    double enough; /* if not 0, a residual of this norm ends it, and nothing else does */
    int64_t step;
    double released; /* by the time step before, over a cell's volume */

    /* What came of it. */
    int64_t sweeps;
    double residual, balance_error, k;
    double sums[SUM_COUNT]; /* of the result */
};

/* All losses of particles, from the sums of a flux. */
static inline double losses_of(const double sums[SUM_COUNT])
{
    return sums[SUM_ABSORPTION] + sums[SUM_LEAKAGE] + sums[SUM_POPULATION];
}

/* Start from the solver's guess. Afterwards its result is the image of its guess. */
sluice_status iteration_run(struct solver *solver, struct iteration *iteration);

#endif
