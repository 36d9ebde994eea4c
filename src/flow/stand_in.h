/*
 * What makes a flow dry. Its tiles have offsets but no memory, and in place of each body and each
 * copy by a core, the stand-in lets virtual time pass. Its GPUs and its network wake their roles
 * when something ends, so nothing polls.
 */
#ifndef SLUICE_FLOW_STAND_IN_H
#define SLUICE_FLOW_STAND_IN_H

#include "memory/move.h"

#include <sluice/task.h>

/* A call of a body that does not take place. */
struct dry_call {
    sluice_task *task;
    const sluice_kernel *kernel;
    const sluice_tile *tiles; /* whose `data` must not be touched */
    const void *value;
    double flops; /* its SLUICE_COST */
};

struct stand_in {
    void (*call)(struct stand_in *stand_in, const struct dry_call *call);
    void (*move)(struct stand_in *stand_in, const struct move *move);
};

#endif
