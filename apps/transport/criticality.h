/* The multiplication factor k, and its mode. */
#ifndef TRANSPORT_CRITICALITY_H
#define TRANSPORT_CRITICALITY_H

#include "iteration.h"

struct criticality {
    struct iteration iteration; /* that ended in the mode; its sweeps are those of all attempts */
    int64_t checking_sweeps;
    bool is_doubtful;
};

/* Both leave the mode in the solver's guess, where nu_fission x flux sums to 1 over the cells. */

/* Without the fix-up. */
sluice_status criticality_find(struct solver *solver, double tolerance, struct criticality *out);

/* Go on with the fix-up, from the mode that was found. */
sluice_status criticality_fix_up(struct solver *solver, double tolerance, struct criticality *mode);

#endif
