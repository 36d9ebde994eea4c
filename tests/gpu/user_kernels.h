/* The arguments of the kernels in user_kernels.cu. */
#ifndef SLUICE_TESTS_GPU_USER_KERNELS_H
#define SLUICE_TESTS_GPU_USER_KERNELS_H

#include "support/graph_mix.h"

struct axpy_args {
    const double *x;
    double *y;
    int64_t rows, cols, x_ld, y_ld;
    double factor;
};

struct mix_args {
    struct graph_task task;
    sluice_tile tiles[GRAPH_MOST_TILES];
};

struct dawdle_args {
    int64_t cycles;
};

#endif
