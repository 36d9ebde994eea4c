/* The multiplication factor k, and its mode. */
#ifndef TRANSPORT_CRITICALITY_H
#define TRANSPORT_CRITICALITY_H

#include "iteration.h"

struct criticality {
    struct iteration iteration; /* that ended in the mode; its sweeps are those of all attempts */
    int64_t checking_sweeps;
    bool is_doubtful;
};

/* Whether a neutron from fission can come into a group that fissions. If not, k is 0. */
bool criticality_has_chain(const struct problem *problem);

/* Without the fix-up. The solver's guess is then the mode, and produces one neutron a cell's
 * volume. */
sluice_status criticality_find(struct solver *solver, double tolerance, struct criticality *out);

#endif
