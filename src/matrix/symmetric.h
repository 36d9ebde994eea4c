/*
 * The symmetric block-cyclic distribution (Beaumont et al., SC22).
 *
 * Index i is of class i mod r. Each pair of classes has a rank, which owns the tiles whose row and
 * column are of these two, in either order. Row i and column i thus have the same owners, and
 * Cholesky sends a tile to one such set where a grid sends it to two. The tiles whose row and
 * column are of one class go in turn to the ranks of that class (the extended variant, on
 * r(r - 1)/2 ranks), or to r/2 further ranks (the basic one, on r^2/2).
 *
 * Any r tiles in a line name all the owners of that line.
 */
#ifndef SLUICE_MATRIX_SYMMETRIC_H
#define SLUICE_MATRIX_SYMMETRIC_H

#include <stdbool.h>
#include <stdint.h>

/* Tile indices `first`, `first + step` and so on; none if `first` is INT64_MAX. */
struct stride {
    int64_t first, step;
};

/* The indices from `start` on that leave `residue` when divided by `step`. */
static inline struct stride stride_from(int64_t start, int64_t residue, int64_t step)
{
    return (struct stride){start + (residue - start % step + step) % step, step};
}

#define NO_STRIDE ((struct stride){INT64_MAX, 1})

struct symmetric {
    int side; /* r */
    bool is_basic;
};

/* The pattern on the most ranks, up to `ranks`, which is positive. */
struct symmetric symmetric_within(int ranks);
int symmetric_ranks(struct symmetric pattern);
/* How many ranks own the tiles of one line. */
int symmetric_ranks_in_line(struct symmetric pattern);

int symmetric_owner(struct symmetric pattern, int64_t i, int64_t j);
/* Column j's place among the columns in which the owner of (i, j) has tiles. */
int64_t symmetric_local_column(struct symmetric pattern, int64_t i, int64_t j);

/* The tiles of `rank` in row or column `line`, from `start` on. */
void symmetric_own(struct symmetric pattern, int rank, int64_t line, int64_t start,
                   struct stride out[2]);

#endif
