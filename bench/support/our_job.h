/* A job as Sluice does it. */
#ifndef BENCH_OUR_JOB_H
#define BENCH_OUR_JOB_H

#include "support/job.h"

struct our_job {
    sluice_flow *flow;
    const struct job *job;
    int64_t tile; /* 0 leaves the choice to Sluice */
};

/* Runs of a side, whose context is an our_job. They return GFlop/s. */
double run_on_tiles(const void *our_job);
double run_in_place(const void *our_job);

/* The tile size that these runs use. */
int64_t our_job_tile(const struct our_job *ours, bool in_place);

#endif
