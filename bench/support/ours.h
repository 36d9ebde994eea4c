/* Sluice's side of the benchmarks. */
#ifndef BENCH_OURS_H
#define BENCH_OURS_H

#include "support/dense_problem.h"

#include <sluice/sluice.h>

/* End the program with Sluice's message, unless `status` is SLUICE_OK. */
void check(sluice_status status);

/* A flow on this process's cores, without GPUs. */
sluice_flow *cpu_flow_create(void);

extern const sluice_kernel empty_kernel;

/* A packed array of doubles as a matrix, with square tiles. */
sluice_data *register_array(sluice_flow *flow, double *array, int64_t rows, int64_t cols,
                            int64_t tile);

/* Tiles are filled at their first use, which must come before the clock starts. It waits. */
void load_tiles(sluice_flow *flow, sluice_data *A);

/* Cholesky in an array of the caller's, such as a pinned one. */
struct factoring {
    sluice_flow *flow;
    struct dense_problem *problem;
    double *array;
    int64_t tile; /* 0 leaves the choice to Sluice */
};

/* The run of a side, whose context is a factoring. It returns GFlop/s. */
double factor_in_place(const void *factoring);

/* The tile size that this run uses. */
int64_t factoring_tile(const struct factoring *factoring);

#endif
