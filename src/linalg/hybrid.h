/*
 * Hybrid tiles. In each step of an algorithm the cores update the tiles that the GPUs would reach
 * last, and no more than they finish by the time that the GPUs have done the rest. As the matrix
 * shrinks, so does their corner, and the GPUs take each tile over before its panel is due.
 *
 * Open a step, count all its tiles, and then place each, in the same order, before its submits.
 * Work is measured in elements of the result.
 */
#ifndef SLUICE_LINALG_HYBRID_H
#define SLUICE_LINALG_HYBRID_H

#include "matrix/matrix.h"

struct hybrid {
    const struct matrix *result;
    double share; /* the cores' part of the work; with 0, nothing need be counted */
    double delay; /* the work that a GPU does while the cores wait for tiles and end their slices */
    double room;  /* for the cores' tiles, for each GPU */
    int gpus;
    double unplaced[MAX_GPUS], of_gpu[MAX_GPUS]; /* movable work yet to be placed, and all work */
    int64_t last_i, last_j;
};

/* The step adds `depth` products to each element, from tiles of at most `operand_bytes`. */
struct hybrid hybrid_open(const struct matrix *result, int64_t depth, double operand_bytes);

/* Work on this rank's tile (i, j), which the cores may take. */
void hybrid_count(struct hybrid *step, int64_t i, int64_t j, double work);
/* Work that stays with the rank's GPUs. */
void hybrid_count_fixed(struct hybrid *step, double work);
/* Decide where the submits that follow run. Calls in a row for one tile decide alike. */
void hybrid_place(struct hybrid *step, int64_t i, int64_t j, double work);
/* The submits that follow run where their tiles live. */
void hybrid_end(const struct hybrid *step);

/*
 * For LU and QR, whose step k changes the tile columns from `left` to before `right` as wholes,
 * with `passes` products for each element: the first column of those that go to the cores. The
 * ranks that share a column get the same answer.
 */
int64_t hybrid_first_column(const struct matrix *result, int64_t k, int64_t left, int64_t right,
                            int passes);

#endif
