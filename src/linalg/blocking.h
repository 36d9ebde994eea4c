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

/* The end of the first of as few even pieces of `start` to `end` as are at most `most` long. */
static inline int64_t even_piece_end(int64_t start, int64_t end, int64_t most)
{
    return start + divide_up(end - start, divide_up(end - start, most));
}

#endif
