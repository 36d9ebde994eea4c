/* A rank of a dry run, whose cores and GPUs only take the time that the work would. */
#ifndef SLUICE_SIM_DRY_H
#define SLUICE_SIM_DRY_H

#include "flow/platform.h"
#include "sim/fibers.h"
#include "sim/sim.h"

/* On a core, `slices` equal parts of `seconds` may run at once, after `serial_seconds`. */
struct cost {
    double serial_seconds, seconds;
    int64_t slices;
};

struct sim_dry {
    const struct profile *profile; /* with every link that the run may use */
    struct cost (*cost_of)(const struct processor_profile *processor, const struct dry_call *call);
    /* Told of each task's SLUICE_COST. */
    void (*count)(void *context, double flops);
    void *context;
};

struct dry_rank {
    struct stand_in stand_in;
    const struct sim_dry *dry;
    struct virtual_time *time;
    sluice_flow *flow;
    struct bell bells[MAX_GPUS + 1]; /* as the flow's roles */
    double crowding;                 /* threads to a core, if there are too many */
    int sharers;                     /* ranks to a GPU */
};

/* All but the disk. */
sluice_status dry_rank_open(struct dry_rank *rank, const struct sim_machine *machine,
                            struct virtual_time *time, sluice_flow *flow, struct hardware *out);
/* Once the flow runs: have its GPUs and its network wake their roles. */
void dry_rank_connect(struct dry_rank *rank);
/* Once the flow is gone. */
void dry_rank_disconnect(struct dry_rank *rank);

/* It rings `bell` whenever a mark passes. `bytes` covers the workspace. NULL without memory. */
struct device *dry_gpu_open(const struct profile *profile, struct virtual_time *time,
                            const struct bell *bell, int64_t bytes);
/* Queue a kernel. */
void dry_gpu_compute(const struct device_slot *slot, double seconds);

#endif
