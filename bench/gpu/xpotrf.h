/* The peer: cusolverDnXpotrf on the first GPU. Its handle and memory are ready before the clock. */
#ifndef BENCH_GPU_XPOTRF_H
#define BENCH_GPU_XPOTRF_H

#include "gpu/cusolver.h"
#include "support/dense_problem.h"
#include "support/measure.h"

#include <stdbool.h>

struct xpotrf {
    const struct dense_problem *problem;
    struct cusolver cusolver;
    CUdeviceptr matrix;
};

/* Returns false, holding nothing, if the matrix does not fit. */
bool xpotrf_open(const struct dense_problem *problem, struct xpotrf *out);
void xpotrf_close(struct xpotrf *solver);

/* Which copies are on the clock. */
enum copies { COPY_WHOLE, COPY_TRIANGLE, COPY_NONE };

struct xpotrf_run {
    const struct xpotrf *solver;
    double *array;
    sluice_part part;
    enum copies copies;
};

/* A side that measures GFlop/s. `run` must outlive its runs. */
void xpotrf_make_side(struct side *side, const struct xpotrf_run *run);

/* The triangle that it factors faster, of those whose sides' names hold `filter`. */
sluice_part xpotrf_better_triangle(const struct xpotrf *solver, double *array, const char *filter);

#endif
