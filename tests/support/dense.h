/* Whole matrices on the host, as references for a flow's. All abort if memory runs out. */
#ifndef SLUICE_TESTS_SUPPORT_DENSE_H
#define SLUICE_TESTS_SUPPORT_DENSE_H

#include "base/random.h"
#include "sim/sim.h"

#include <complex.h>
#include <sluice/blas.h>

/* Packed and column-major, whatever type it stands for. */
struct dense {
    int64_t rows, cols;
    double complex *values;
};

static inline double complex *dense_at(struct dense A, int64_t row, int64_t col)
{
    return &A.values[row + col * A.rows];
}

bool dense_is_complex(sluice_type type);
/* LAPACK's: half the distance from 1 to the next number. */
double dense_epsilon(sluice_type type);

/* These return a new matrix, for dense_free(). */
struct dense dense_zeros(int64_t rows, int64_t cols);
/* Parts uniform in [-1, 1), and exact in `type`. */
struct dense dense_random(sluice_type type, int64_t rows, int64_t cols, uint64_t *random);
struct dense dense_copy(sluice_op op, struct dense A);
struct dense dense_block(struct dense A, int64_t row, int64_t col, int64_t rows, int64_t cols);
struct dense dense_product(sluice_op op_a, struct dense A, sluice_op op_b, struct dense B);
struct dense dense_from_array(sluice_type type, const void *array, int64_t rows, int64_t cols);
void dense_free(struct dense A);

/* A packed array of `type`, for free(). */
void *dense_to_array(sluice_type type, struct dense A);
/* The 1-norms of A and of A - B; NaN if they hold one. */
double dense_norm(struct dense A);
double dense_distance(struct dense A, struct dense B);

/* A flow's matrix, and the storage behind it. */
struct dense_matrix {
    sluice_data *data;
    void *storage;
};

/*
 * A matrix with a copy of A's values. `spec` gives all but its shape and storage, which is a padded
 * array or else a fill function. Outside the spec's part it holds NaN.
 */
struct dense_matrix dense_to_flow(sluice_flow *flow, struct dense A, sluice_matrix_spec spec,
                                  bool in_array);
/* The same, with a random distribution, and random storage. Tile sides of 0 become 3 to 16. */
struct dense_matrix dense_to_flow_randomly(sluice_flow *flow, struct dense A,
                                           sluice_matrix_spec spec, uint64_t *random);
/* Every rank gets all of `data`, with zeros outside its part; or NaN, if the flow has failed. */
struct dense dense_from_flow(sluice_flow *flow, sluice_data *data);
/* Destroy it, wait, and free its storage. Returns what the wait did. */
sluice_status dense_release(sluice_flow *flow, struct dense_matrix matrix);

/* 1 to 6 ranks of 1 to 3 cores. Two in three have room for 1 to 10 times `least_bytes` only. */
static inline struct sim_machine dense_random_machine(uint64_t *random, int64_t least_bytes)
{
    const int ranks = 1 + random_below(random, 6);
    struct sim_machine machine = sim_machine_of(ranks, random_next(random));
    machine.cores = 1 + random_below(random, 3);
    if (random_below(random, 3))
        machine.host_bytes = least_bytes * (1 + random_below(random, 10));
    return machine;
}

#endif
