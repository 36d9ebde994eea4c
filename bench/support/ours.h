/* Sluice's side of the benchmarks. */
#ifndef BENCH_OURS_H
#define BENCH_OURS_H

#include "support/problem.h"

#include <sluice/sluice.h>

/* End the program with Sluice's message, unless `status` is SLUICE_OK. */
void check(sluice_status status);

/* A flow on this process's cores, without GPUs. */
sluice_flow *cpu_flow_create(void);

extern const sluice_kernel empty_kernel;

struct factoring {
    sluice_flow *flow;
    struct problem *problem;
    double *array; /* for factor_in_place() */
    int64_t tile;  /* 0 leaves the choice to Sluice */
};

/* Runs of a side, whose context is a factoring. They return GFlop/s. */
double factor_on_tiles(const void *factoring);
double factor_in_place(const void *factoring);

/* The tile size that these runs use. */
int64_t factoring_tile(const struct factoring *factoring);

#endif
