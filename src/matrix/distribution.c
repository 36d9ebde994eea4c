/* Choosing the ranks that a matrix's tiles go to. Every rank makes the same choice. */
#include "matrix/matrix.h"
#include "memory/cache.h"

/*
 * Traffic is weighed against idle ranks: to halve it is worth an eighth of the machine. So 13 ranks
 * make a grid of 3 x 4, but 28 make one of 4 x 7 and not of 5 x 5.
 */
static double cost(double traffic, double ranks)
{
    return traffic / (ranks * ranks * ranks * ranks * ranks);
}

/* Each step sends a column along the grid's rows, and a row along its columns. */
static double grid_cost(const struct matrix *matrix, int64_t down, int64_t across)
{
    return cost((double)matrix->spec.rows * (double)across +
                    (double)matrix->spec.cols * (double)down,
                (double)(down * across));
}

/* No side outgrows the tiles. A tie goes to fewer rows, since LU and QR gather their columns. */
static void choose_grid(struct matrix *matrix, int ranks)
{
    sluice_matrix_spec *spec = &matrix->spec;
    spec->grid_rows = spec->grid_cols = 1;
    for (int down = 1; down <= min64(ranks, matrix->data.rows); down++) {
        const int across = (int)clamp64(matrix->data.cols, 1, ranks / down);
        if (grid_cost(matrix, down, across) < grid_cost(matrix, spec->grid_rows, spec->grid_cols)) {
            spec->grid_rows = down;
            spec->grid_cols = across;
        }
    }
}

/* Whether each memory where tasks run holds its part of the triangle and of two panels. */
static bool fits(const struct matrix *matrix, const struct flow_scale *scale,
                 struct symmetric pattern)
{
    const sluice_matrix_spec *spec = &matrix->spec;
    const double tiles = (double)matrix->data.rows;
    const double memories =
        (double)symmetric_ranks(pattern) * (double)(spec->prefer_cores ? 1 : scale->work_memories);
    const double held = tiles * (tiles + 1) / 2 / memories + 4 * tiles / pattern.side;
    const double tile = (double)matrix->rows.size * (double)matrix->cols.size *
                        (double)sluice_type_size(spec->type);
    return held * tile <=
           (double)cache_usable_bytes(spec->prefer_cores ? scale->host_bytes : scale->work_bytes);
}

/*
 * The pattern must repeat to be balanced. Beyond memory, Cholesky works in blocks, and those off
 * the diagonal have other rows than columns: for them the pattern sends more than a grid.
 */
static bool beats_grid(const struct matrix *matrix, const struct flow_scale *scale,
                       struct symmetric pattern)
{
    enum { LEAST_REPEATS = 3 };
    const sluice_matrix_spec *spec = &matrix->spec;
    /* As in grid_cost(), this is two more than the ranks that a tile is sent to. */
    const int reach = symmetric_ranks_in_line(pattern) + 1;
    return reach < spec->grid_rows + spec->grid_cols &&
           cost((double)spec->rows * reach, symmetric_ranks(pattern)) <
               grid_cost(matrix, spec->grid_rows, spec->grid_cols) &&
           matrix->data.rows >= (int64_t)LEAST_REPEATS * pattern.side &&
           fits(matrix, scale, pattern);
}

void choose_distribution(struct matrix *matrix, int ranks, const struct flow_scale *scale)
{
    sluice_matrix_spec *spec = &matrix->spec;
    const bool names_grid = spec->grid_rows || spec->grid_cols;
    if (!names_grid)
        choose_grid(matrix, ranks);
    else if (!spec->grid_rows)
        spec->grid_rows = ranks / spec->grid_cols;
    else if (!spec->grid_cols)
        spec->grid_cols = ranks / spec->grid_rows;

    const struct symmetric largest = symmetric_within(ranks);
    if (!spec->part || spec->owner || spec->array_is_local)
        spec->symmetric_ranks = 0;
    else if (!spec->symmetric_ranks && !names_grid && beats_grid(matrix, scale, largest))
        spec->symmetric_ranks = symmetric_ranks(largest);
    if (spec->symmetric_ranks)
        matrix->pattern = symmetric_within((int)spec->symmetric_ranks);
}
