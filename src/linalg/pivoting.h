/*
 * LU's row exchanges as tasks. The pivots are data, so the tasks are the same whatever they are.
 * Between ranks, rows travel in buffers that are cut down to the rows that move.
 */
#ifndef SLUICE_LINALG_PIVOTING_H
#define SLUICE_LINALG_PIVOTING_H

#include "linalg/pivot_plan.h"
#include "matrix/matrix.h"

/* The pivots of all panels of a matrix, which they may outlive. */
struct pivots {
    struct plan_layout layout;
    struct tiling diagonal; /* a piece for each panel */
    int grid_cols;
    sluice_data *chosen, *plans;
};

/* False if it has failed the flow. */
bool pivots_open(struct pivots *pivots, const struct matrix *A);
void pivots_close(struct pivots *pivots);

/* Where panel k's factorization writes its pivots. */
sluice_arg pivots_output(const struct pivots *pivots, int64_t k);
/* Once that is submitted. */
void pivots_plan(sluice_flow *flow, const struct pivots *pivots, int64_t k);
/* Give every rank all of them, as LAPACK has them. It blocks, and fails, as sluice_read(). */
sluice_status pivots_read(sluice_flow *flow, const struct pivots *pivots, int64_t out[]);
/* The reverse, in place of a factorization. It only submits, and keeps no pointer to `given`. */
sluice_status pivots_write(sluice_flow *flow, const struct pivots *pivots, const int64_t given[]);

/* The exchanges in one matrix, which has the factored one's tile rows and grid rows. */
struct exchanger {
    const struct pivots *pivots;
    sluice_data *B;
    sluice_data *down, *up; /* buffers */
    int64_t tiles_a_task;
};

/* False if it has failed the flow. */
bool exchanger_open(struct exchanger *exchanger, const struct pivots *pivots, sluice_data *B);
void exchanger_close(struct exchanger *exchanger);

/* Every rank calls it before panel k's exchanges in this matrix. */
void exchanger_share(const struct exchanger *exchanger, int64_t k);
/* A bound on the submits of one exchange_rows(), for ranks that skip it. */
int64_t exchanger_most_submits(const struct exchanger *exchanger);

/* Make panel k's exchanges in tile column j, or undo them. Only that column's ranks need call. */
void exchange_rows(const struct exchanger *exchanger, int64_t k, int64_t j, bool undoes,
                   int priority);

/* For the cost model. Their values start with a struct plan_layout. */
extern const sluice_kernel swap_kernel, pick_kernel, trade_kernel, put_kernel, trim_kernel;

#endif
