/*
 * Order is locality. An algorithm finishes one block of its result before it starts the next, and
 * streams the updates past it. With square blocks that fill a memory, it loads O(n^3 / sqrt
 * memory).
 */
#ifndef SLUICE_LINALG_BLOCKING_H
#define SLUICE_LINALG_BLOCKING_H

#include "matrix/matrix.h"

/* Tile rows from `top` to before `bottom`, and columns from `left` to before `right`. */
struct block_of_tiles {
    int64_t top, bottom, left, right;
};

struct block_shape {
    int64_t rows, cols;
};

/*
 * The largest block of `result` that stays in the memories where its tasks run, beside a column of
 * `operand`'s tiles and a row of its own; or all of it. With `is_triangle`, only one triangle of it
 * is computed. Every rank gets the same.
 */
struct block_shape block_shape_for(const struct matrix *result, const struct matrix *operand,
                                   bool is_triangle);

/* What a loop keeps in memory: a block of a result, and a column and a row that stream past. */
struct working_set {
    struct block_shape tiles;    /* of the whole result */
    struct block_shape memories; /* that share a block */
    bool on_cores, is_triangle, takes_no_room;
    double tile_bytes;
    double row_bytes, col_bytes; /* that stream past, for each row and column of tiles */
};

/* Cores work on the caller's array in place. */
bool takes_no_room(const struct matrix *matrix);
/* The budget of the smallest memory in which tasks at the matrix's tiles run. */
int64_t work_bytes_for(const struct matrix *matrix);
double bytes_of_a_tile(const struct matrix *matrix);
/* The grid of memories in which the tasks that run at the matrix's tiles find them. */
struct block_shape memories_of(const struct matrix *matrix);
struct block_shape block_shape_of(const sluice_flow *flow, const struct working_set *set);

#endif
