/* One way to move a workload's messages from site to site, timed and checked. */
#ifndef WORKLOADS_TRIAL_H
#define WORKLOADS_TRIAL_H

#include "workloads/site.h"

/* The ranks that run a trial together. */
struct team {
    int rank;
    int receivers[MESSAGES], senders[MESSAGES];
    double (*largest)(double value); /* of all ranks */
};

struct trial;
typedef sluice_status trial_step(const struct trial *trial);

struct trial {
    const char *name;
    trial_step *step; /* moves all the messages once */
    const struct site *from, *to;
    const void *context;
    const struct team *team; /* NULL for a rank on its own */
    int64_t repeats;         /* the steps in a run */
};

/* Warm up, and set `repeats` so that a run takes about `seconds`, or one step if that is longer. */
sluice_status trial_calibrate(struct trial *trial, double seconds);

/* Fill one site and clear the other, time a run, and check. Gives the slowest rank's step. */
sluice_status trial_run(const struct trial *trial, double *step_seconds);

/* The packed bytes that a step moves, in 10^9 a second. */
static inline double trial_rate(const struct trial *trial, double step_seconds)
{
    const struct site *site = trial->from;
    return 1e-9 * (double)(site->messages * site->workload->packed_bytes) / step_seconds;
}

#endif
