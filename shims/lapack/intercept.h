/* What becomes of a call that is not plainly too small. */
#ifndef SLUICE_SHIM_INTERCEPT_H
#define SLUICE_SHIM_INTERCEPT_H

#include "call.h"
#include "real.h"
#include "shared.h"

struct routine {
    binding_list bindings;
    void (*forward)(void *real, const struct call *call);
    struct shim_tally *tally;
};

/* A call of a smaller volume goes straight to the real routine. None does with a report. */
extern _Atomic double volume_of_interest;

void intercept(struct routine *routine, const struct binding *binding, const struct call *call);

#endif
