/* The peer: cusolverDnXpotrf on the first GPU. Its handle and memory are ready before the clock. */
#ifndef BENCH_GPU_XPOTRF_H
#define BENCH_GPU_XPOTRF_H

#include "gpu/nvidia.h"
#include "support/problem.h"

#include <stdbool.h>

struct xpotrf {
    const struct problem *problem;
    CUstream stream;
    cusolverDnHandle_t handle;
    cusolverDnParams_t parameters;
    CUdeviceptr matrix, info, device_work;
    void *host_work;
    size_t device_work_bytes, host_work_bytes;
};

/* Returns false, holding nothing, if the matrix does not fit. */
bool xpotrf_open(const struct problem *problem, struct xpotrf *out);
void xpotrf_close(struct xpotrf *solver);

/* Which copies are on the clock. */
enum copies { COPY_WHOLE, COPY_TRIANGLE, COPY_NONE };

struct xpotrf_run {
    const struct xpotrf *solver;
    double *array;
    sluice_part part;
    enum copies copies;
};

/* The run of a side, whose context is an xpotrf_run. Returns GFlop/s. */
double run_xpotrf(const void *context);

#endif
