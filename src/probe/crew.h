/* Threads of the probe's own, which all work at once while the flow's workers sleep. */
#ifndef SLUICE_PROBE_CREW_H
#define SLUICE_PROBE_CREW_H

#include "probe/probe.h"

typedef sluice_status crew_work(void *context, int member);

/* Member i is bound to `cores[i]`, unless that is NULL. It returns the first member's failure. */
sluice_status crew_run(int count, const struct core cores[], crew_work *work, void *context);

/* The cores that the flow's workers are bound to, or NULL if they are not. */
static inline const struct core *worker_cores(const struct probe *probe)
{
    const struct placement *placement = &probe->hardware->placement;
    return placement->bind ? placement->cores : NULL;
}

#endif
