/* Trials of packing and unpacking. */
#ifndef WORKLOADS_PACKING_H
#define WORKLOADS_PACKING_H

#include "workloads/trial.h"

enum direction { PACK, UNPACK, DIRECTIONS };

struct packing {
    struct site array, packed;
    struct site copy; /* also packed: where a plain copy goes, for comparison */
};

/* Close it after a failure too. */
sluice_status packing_open(const struct workload *workload, sluice_packer *packer, int messages,
                           struct packing *out);

/* Returns `status` if that is a failure, and else checks that nothing has written a gap. */
sluice_status packing_close(struct packing *packing, sluice_status status);

struct trial packing_trial(const struct packing *packing, enum direction direction,
                           const char *name, trial_step *step);

static inline bool trial_unpacks(const struct trial *trial)
{
    return trial->to->form == IN_ARRAY;
}

/* For one message on the host. */
trial_step step_by_sluice, step_by_hand;

/* On a GPU: request all messages and then wait, or wait for each before the next is requested. */
trial_step step_fused, step_separately;

#endif
