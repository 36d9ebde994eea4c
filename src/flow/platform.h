/* What a flow runs on: the real machine, or a simulated one. */
#ifndef SLUICE_FLOW_PLATFORM_H
#define SLUICE_FLOW_PLATFORM_H

#include "base/clock.h"
#include "device/device.h"
#include "disk/disk.h"
#include "flow/stand_in.h"
#include "machine/placement.h"
#include "machine/profile.h"
#include "net/net.h"

/* One rank's share of its node. The flow frees it. */
struct hardware {
    struct stand_in *stand_in; /* NULL unless the flow is dry */
    struct placement placement;
    int gpu_count;
    struct device *devices[MAX_GPUS];
    int64_t memory;
    struct disk *disk;
    const struct profile *profile; /* that tunes the flow, and outlives it; or NULL */
};

/* The rest of a node's memory is for the system, MPI, the BLAS and the program itself. */
static inline int64_t hardware_memory_share(int64_t node_bytes, int node_ranks)
{
    return node_bytes / 10 * 9 / node_ranks;
}

struct platform {
    const struct clock *clock;
    struct net *net; /* NULL for one rank alone */
    /* Collective. */
    sluice_status (*discover)(void *context, sluice_flow *flow, struct hardware *out);
    void *context;
};

/* Collective. The flow closes the network, after a failure too. */
sluice_status flow_create_on(const struct platform *platform, const char *const settings[],
                             sluice_flow **out);

#endif
