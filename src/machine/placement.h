/* Which cores a rank uses: its share of its affinity mask and of the container's CPU quota. */
#ifndef SLUICE_MACHINE_PLACEMENT_H
#define SLUICE_MACHINE_PLACEMENT_H

#include "base/facts.h"

#include <stdbool.h>
#include <stdint.h>

enum { MAX_CPUS = 4096 };

/* Plain bytes, so that the ranks of a node can exchange them. */
struct cpu_mask {
    uint64_t words[MAX_CPUS / 64];
};

/* The CPUs on which the calling thread may run. */
void cpu_mask_current(struct cpu_mask *out);

struct core {
    struct cpu_mask cpus; /* its hardware threads that are in the mask */
    int domain;           /* equal for cores that share a last-level cache and a NUMA node */
};

struct placement {
    int count;          /* at least 1 */
    struct core *cores; /* neighbours in the machine are neighbours here */
    bool bind;          /* no other thread is meant for these cores, so binding does no harm */
    bool crowded;       /* the node has more of our threads than cores, so none should spin */
};

struct placement_request {
    const struct cpu_mask *masks; /* of every rank on this node */
    int node_ranks, node_rank;
    int threads; /* or SETTING_AUTO, for one to a core */
    /* How to stop the launcher binding a rank to one core; NULL if there is no launcher. */
    const char *unbind_advice;
};

/* Adds facts on the topic "cpu", and a warning if a launcher has left most of the node idle. */
sluice_status placement_plan(const struct placement_request *request, struct facts *facts,
                             struct placement *out);
/* The same, under a CPU quota of `quota` cores (0 for none) and not the container's. */
sluice_status placement_plan_with_quota(const struct placement_request *request, double quota,
                                        struct facts *facts, struct placement *out);
void placement_free(struct placement *placement);

/* Bind the calling thread. A refusal is ignored, as it only costs speed. */
void core_bind(const struct core *core);
/* Move the calling thread to the core, if its mask allows. The mask stays as it is. */
void core_move_to(const struct core *core);

#endif
