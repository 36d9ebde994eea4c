/* The probe's figures of one GPU, against figures that are known another way. */
#ifndef BENCH_GPU_PROBING_H
#define BENCH_GPU_PROBING_H

#include "support/measure.h"

#include <sluice/flow.h>

enum probed { UPLOAD, DOWNLOAD, BOTH_WAYS, WITHIN, COPY_LATENCY, LAUNCH_LATENCY, PRODUCT, PROBED };

struct probing {
    struct side ours[PROBED], peers[PROBED]; /* in GB/s, microseconds and GFlop/s */
    int64_t sizes[PROBED];                   /* the largest of the last run */
    int faults;
};

struct options probing_options(int argc, char **argv);

/* Run the parts copy and gemm, and add a figure to each of our sides. */
void probing_run(struct probing *probing, sluice_flow *flow, const struct options *options);

/* A row for each peer that has figures. `tolerance` holds to either side; 0 only informs. */
void probing_print(const struct probing *probing, const char *title, double tolerance, bool judged);

#endif
