/* What the ranks of one node know of each other, so that they keep out of each other's way. */
#ifndef SLUICE_PROBE_NODE_H
#define SLUICE_PROBE_NODE_H

#include "device/backend.h"
#include "probe/probe.h"

#include <hwloc.h>

/* Plain bytes, so that the ranks can exchange them. */
struct node_member {
    int rank;
    char host[200];
    struct cpu_mask cpus;    /* of the cores that it works on */
    uint64_t scratch_device; /* the file system of its scratch folder */
    int gpu_count;
    struct gpu_identity gpus[MAX_GPUS]; /* with indices that hold for the whole node */
};

struct node_survey {
    int count, index; /* of the members, and of this rank among them */
    struct node_member *members;
    bool is_first; /* it has rank 0 */
    hwloc_topology_t hwloc;
};

/* Fill in `node` and `host`. Collective. After a failure node_close() is still needed. */
sluice_status node_open(struct probe *probe);
void node_close(struct probe *probe);

static inline const struct node_member *node_self(const struct probe *probe)
{
    return &probe->node->members[probe->node->index];
}

/* Return when all ranks of the node have called it. It naps, as others may need this core. */
sluice_status node_meet(struct probe *probe);

typedef bool turn_test(const struct node_survey *node, int member);
typedef sluice_status turn_work(struct probe *probe, void *context);

/* The members that `has_turn` do their `work` one by one. Every rank of the node calls it. */
sluice_status node_take_turns(struct probe *probe, turn_test *has_turn, turn_work *work,
                              void *context);

/* Of the ranks that share a GPU, the first measures it. */
bool node_measures_gpu(const struct node_survey *node, int member, int gpu);
bool node_measures_a_gpu(const struct node_survey *node, int member);
int node_gpu_count(const struct node_survey *node);

/* All of the node's last-level caches together. */
int64_t node_cache_bytes(const struct node_survey *node);

/* hosts.c: the node's entry in "hosts", with no ranks yet, and this rank's. NULL for no memory. */
json_t *describe_host(const struct probe *probe);
json_t *describe_rank(const struct probe *probe);

#endif
