/* Tiles and panels. They depend on the matrices and the grid, and never on the caller's blocks. */
#ifndef SCALAPACK_SIZES_H
#define SCALAPACK_SIZES_H

#include "engine/job.h"

#include <sluice/factors.h>

int64_t factor_tile(const struct job *job, sluice_method method, int64_t rows, int64_t cols);

/* For one dimension of a product or a solve, which is dealt out to so many `processes`. */
int64_t product_tile(const struct job *job, int64_t length, int processes);

/* For a dimension that is dealt out both down and across the grid. */
int64_t square_tile(const struct job *job, int64_t length);

/* For the dimension that a product sums over. */
int64_t inner_tile(const struct job *job, int64_t length);

/* How much of that dimension to copy at a time, from inputs of `breadth` in all. */
int64_t panel_width(const struct job *job, int64_t tile, int64_t depth, int64_t breadth);

#endif
