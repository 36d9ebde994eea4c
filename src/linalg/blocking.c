#include "linalg/blocking.h"

#include "memory/cache.h"

#include <math.h>

/* One memory's part of the work, in tiles of the result. */
struct share {
    double room;         /* for all that it holds */
    double operand_tile; /* the size of one */
    double rows, cols;   /* of the whole result */
};

static double bytes_of_a_tile(const struct matrix *matrix)
{
    return (double)matrix->rows.size * (double)matrix->cols.size *
           (double)sluice_type_size(matrix->spec.type);
}

/* The most rows r of a block of c columns: r c + r operand_tile + c <= room. */
static double rows_beside(const struct share *share, double cols)
{
    return fmax(floor((share->room - cols) / (cols + share->operand_tile)), 1);
}

static double cols_beside(const struct share *share, double rows)
{
    return fmax(floor((share->room - rows * share->operand_tile) / (rows + 1)), 1);
}

/* Cores work on the caller's array in place. */
static bool takes_no_room(const struct matrix *matrix)
{
    return (matrix->spec.prefer_cores || !flow_scale(matrix->data.flow)->gpus) &&
           (matrix->spec.array_is_local || data_is_known_as_array(&matrix->data));
}

struct block_shape block_shape_for(const struct matrix *result, const struct matrix *operand,
                                   bool is_triangle)
{
    const sluice_data *data = &result->data;
    const struct flow_scale *scale = flow_scale(data->flow);
    const bool on_cores = result->spec.prefer_cores;
    const int64_t budget = on_cores ? scale->host_bytes : scale->work_bytes;
    struct block_shape memories = {result->spec.grid_rows, result->spec.grid_cols};
    if (!on_cores)
        *(deals_rows_to_gpus(data) ? &memories.rows : &memories.cols) *= scale->work_memories;

    const double tile = bytes_of_a_tile(result);
    const struct share share = {.room = (double)cache_usable_bytes(budget) / tile,
                                .operand_tile = bytes_of_a_tile(operand) / tile,
                                .rows = (double)divide_up(data->rows, memories.rows),
                                .cols = (double)divide_up(data->cols, memories.cols)};
    /* A memory that never fills up needs no lead. */
    const double whole =
        takes_no_room(result) ? 0 : share.rows * share.cols / (is_triangle ? 2 : 1);
    if (whole + share.rows * share.operand_tile + share.cols <= (double)budget / tile)
        return (struct block_shape){max64(data->rows, 1), max64(data->cols, 1)};

    /* Square in elements; then as wide as fits, if the result is short. */
    const double side = (sqrt(share.room / share.operand_tile + 1) - 1) * share.operand_tile;
    const double rows =
        fmin(rows_beside(&share, fmin(fmax(floor(side), 1), share.cols)), share.rows);
    return (struct block_shape){(int64_t)rows * memories.rows,
                                (int64_t)cols_beside(&share, rows) * memories.cols};
}
