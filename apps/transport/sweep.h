/* One sweep of the whole grid, in all directions and groups. */
#ifndef TRANSPORT_SWEEP_H
#define TRANSPORT_SWEEP_H

#include "state.h"

struct pass {
    const struct iterate *guess;
    const struct iterate *image; /* what the guess leads to */
    const struct iterate *start; /* is added to the image; or NULL */
    double source_factor, fission_factor;
    bool reads_angular, writes_angular;
    bool fixup;
};

void sweep_submit(const struct solver *solver, const struct pass *pass);

/* The operations of diamond difference for one cell, direction and group. */
double sweep_flops(const struct solver *solver, bool reads_angular);

#endif
