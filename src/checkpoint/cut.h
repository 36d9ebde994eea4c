/* A cut through a program: the matrices and the state from which it could go on. */
#ifndef SLUICE_CHECKPOINT_CUT_H
#define SLUICE_CHECKPOINT_CUT_H

#include "checkpoint/format.h"
#include "matrix/matrix.h"

/* A matrix, or the part of it that matters. The functions below number its tiles. */
struct kept {
    sluice_data *data;
    sluice_part part;
    /*
     * If not 0, only so many tiles matter, along a diagonal that wraps round the matrix. They count
     * as one row, which is the same whatever grid of ranks gave the matrix its shape.
     */
    int64_t diagonal;
    /*
     * How many of the algorithm's steps have written each tile, the same on all ranks. Tiles with 0
     * still hold the input, and are neither saved nor restored. If it is NULL, a tile counts 1 once
     * a task has written it.
     */
    int32_t *writes;
};

struct cut {
    const struct kept *matrices;
    int count;
    const void *state;
    size_t state_bytes;
    int64_t method, variant, input_sum; /* 0 for a program's own data */
};

static inline int64_t kept_rows(const struct kept *kept)
{
    return kept->diagonal ? 1 : kept->data->rows;
}

static inline int64_t kept_cols(const struct kept *kept)
{
    return kept->diagonal ? kept->diagonal : kept->data->cols;
}

static inline bool kept_has(const struct kept *kept, int64_t i, int64_t j)
{
    return i >= 0 && i < kept_rows(kept) && j >= 0 && j < kept_cols(kept) &&
           (kept->part != SLUICE_LOWER || i >= j) && (kept->part != SLUICE_UPPER || i <= j);
}

static inline int32_t *kept_writes(const struct kept *kept, int64_t i, int64_t j)
{
    return &kept->writes[i + j * kept_rows(kept)];
}

static inline sluice_part kept_part(const struct kept *kept, int64_t i, int64_t j)
{
    return i == j ? kept->part : SLUICE_FULL;
}

static inline sluice_arg kept_arg(const struct kept *kept, sluice_arg_kind kind, int64_t i,
                                  int64_t j)
{
    sluice_data *data = kept->data;
    return kept->diagonal ? sluice_make_arg(kind, data, NULL, j % data->rows, j % data->cols)
                          : sluice_make_arg(kind, data, NULL, i, j);
}

static inline bool kept_is_own(const struct kept *kept, int64_t i, int64_t j)
{
    const sluice_arg tile = kept_arg(kept, SLUICE_ARG_READ, i, j);
    return kept_has(kept, i, j) &&
           data_owner(tile.data, tile.i, tile.j) == sluice_flow_rank(tile.data->flow);
}

static inline struct matrix_record kept_record(const struct kept *kept)
{
    const struct matrix *matrix = matrix_of(kept->data);
    const int64_t height = matrix->rows.size;
    const int64_t width = matrix->cols.size;
    return (struct matrix_record){matrix->spec.type,
                                  kept->part,
                                  kept->diagonal ? height : matrix->spec.rows,
                                  kept->diagonal ? kept->diagonal * width : matrix->spec.cols,
                                  height,
                                  width};
}

#endif
