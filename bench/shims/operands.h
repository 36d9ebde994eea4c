/* The arrays of one call of order n, and O(n^2) products for checking them without any BLAS. */
#ifndef BENCH_SHIMS_OPERANDS_H
#define BENCH_SHIMS_OPERANDS_H

#include <sluice/data.h>
#include <stdbool.h>

enum content {
    ABSENT,
    RANDOM,   /* each array has its own seed: its index */
    DOMINANT, /* symmetric, near the identity; so are its triangles, taken as factors */
    COLUMN,   /* the first column of RANDOM */
};

enum { ARRAY_A, ARRAY_B, ARRAY_C, ARRAY_COUNT };

struct inputs {
    enum content arrays[ARRAY_COUNT];
    sluice_type type;
    enum { NO_WORK, QUERIED_WORK, MIXED_WORK } work;
};

/*
 * A complex matrix is D M D^H for the real M and a diagonal D of phases. That carries over to its
 * Cholesky factor, so one check serves all types.
 */
struct operands {
    const struct inputs *inputs;
    int n, columns; /* of B */
    void *arrays[ARRAY_COUNT];
    int *pivots;
    double *tau, *work;
    float *single_work;
    int work_size, info, iterations;
};

/* All but the workspace, unfilled. */
struct operands operands_create(const struct inputs *inputs, int n);
void operands_destroy(struct operands *operands);

/* Write the inputs, which include pivots. */
void operands_fill(struct operands *operands);

int input_pivot(const struct operands *operands, int row);

enum when { BEFORE, AFTER };
enum view {
    FULL,
    TRANSPOSED,
    LOWER_PART,
    LOWER_TRANSPOSED,
    UNIT_LOWER,
    UPPER_PART,
    UPPER_TRANSPOSED,
    SYMMETRIC
};

/* v = M v, where M is that view of an array as it was before the call, or is after it. */
void operands_multiply(const struct operands *operands, enum when when, int array, enum view view,
                       double v[]);

#endif
