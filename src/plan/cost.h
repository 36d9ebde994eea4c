/* How long a task takes on a core or a GPU of a profile. */
#ifndef SLUICE_PLAN_COST_H
#define SLUICE_PLAN_COST_H

#include "sim/dry.h"

/* It also shrinks the outputs that the body would. */
struct cost cost_of(const struct processor_profile *processor, const struct dry_call *call);

#endif
