#include "linalg/blocking.h"

#include "memory/cache.h"

#include <math.h>

/* One memory's part of the work, in tiles of the result. */
struct share {
    double room;             /* for all that it holds */
    double per_row, per_col; /* what streams past */
    double rows, cols;       /* of the whole result */
};

static int64_t work_bytes_on(const sluice_flow *flow, bool on_cores)
{
    return on_cores ? flow_scale(flow)->host_bytes : flow_scale(flow)->work_bytes;
}

int64_t work_bytes_for(const struct matrix *matrix)
{
    return work_bytes_on(matrix->data.flow, matrix->spec.prefer_cores);
}

double bytes_of_a_tile(const struct matrix *matrix)
{
    return (double)matrix->rows.size * (double)matrix->cols.size *
           (double)sluice_type_size(matrix->spec.type);
}

/* The most rows r of a block of c columns: r c + r per_row + c per_col <= room. */
static double rows_beside(const struct share *share, double cols)
{
    return fmax(floor((share->room - cols * share->per_col) / (cols + share->per_row)), 1);
}

static double cols_beside(const struct share *share, double rows)
{
    return fmax(floor((share->room - rows * share->per_row) / (rows + share->per_col)), 1);
}

bool takes_no_room(const struct matrix *matrix)
{
    return (matrix->spec.prefer_cores || !flow_scale(matrix->data.flow)->gpus) &&
           (matrix->spec.array_is_local || data_is_known_as_array(&matrix->data)) &&
           !data_is_known_as_laid_out(&matrix->data);
}

struct block_shape memories_of(const struct matrix *matrix)
{
    const sluice_data *data = &matrix->data;
    struct block_shape memories = {matrix->spec.grid_rows, matrix->spec.grid_cols};
    if (!matrix->spec.prefer_cores)
        *(deals_rows_to_gpus(data) ? &memories.rows : &memories.cols) *=
            flow_scale(data->flow)->work_memories;
    return memories;
}

struct block_shape block_shape_of(const sluice_flow *flow, const struct working_set *set)
{
    const int64_t budget = work_bytes_on(flow, set->on_cores);
    const struct share share = {.room = (double)cache_usable_bytes(budget) / set->tile_bytes,
                                .per_row = set->row_bytes / set->tile_bytes,
                                .per_col = set->col_bytes / set->tile_bytes,
                                .rows = (double)divide_up(set->tiles.rows, set->memories.rows),
                                .cols = (double)divide_up(set->tiles.cols, set->memories.cols)};
    /* A memory that never fills up needs no lead. */
    const double whole =
        set->takes_no_room ? 0 : share.rows * share.cols / (set->is_triangle ? 2 : 1);
    if (whole + share.rows * share.per_row + share.cols * share.per_col <=
        (double)budget / set->tile_bytes)
        return (struct block_shape){max64(set->tiles.rows, 1), max64(set->tiles.cols, 1)};

    /* Square in elements; then as wide as fits, if the result is short. */
    const double side =
        (sqrt(share.room / (share.per_row * share.per_col) + 1) - 1) * share.per_row;
    const double rows =
        fmin(rows_beside(&share, fmin(fmax(floor(side), 1), share.cols)), share.rows);
    return (struct block_shape){(int64_t)rows * set->memories.rows,
                                (int64_t)cols_beside(&share, rows) * set->memories.cols};
}

struct block_shape block_shape_for(const struct matrix *result, const struct matrix *operand,
                                   bool is_triangle)
{
    const struct working_set set = {.tiles = {result->data.rows, result->data.cols},
                                    .memories = memories_of(result),
                                    .on_cores = result->spec.prefer_cores,
                                    .is_triangle = is_triangle,
                                    .takes_no_room = takes_no_room(result),
                                    .tile_bytes = bytes_of_a_tile(result),
                                    .row_bytes = bytes_of_a_tile(operand),
                                    .col_bytes = bytes_of_a_tile(result)};
    return block_shape_of(result->data.flow, &set);
}
