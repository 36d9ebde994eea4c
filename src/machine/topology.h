/* The node's physical cores, from hwloc. */
#ifndef SLUICE_MACHINE_TOPOLOGY_H
#define SLUICE_MACHINE_TOPOLOGY_H

#include "machine/placement.h"

struct topology {
    int count;
    struct core *cores; /* in the machine's order */
    int allowed;        /* the cores that the container lets us use, whatever our mask */
};

/* A CPU of `needed` that hwloc does not know becomes a core of its own. */
sluice_status topology_load(const struct cpu_mask *needed, struct topology *out);
/* Faster, by sysfs_cores.h where that can serve. Then `allowed` may be too large. */
sluice_status topology_load_quickly(const struct cpu_mask *needed, struct topology *out);
void topology_free(struct topology *topology);

#endif
