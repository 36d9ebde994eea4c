/* One triangle of a square matrix, seen as the lower one, so that one loop serves both. */
#ifndef SLUICE_LINALG_TRIANGLE_H
#define SLUICE_LINALG_TRIANGLE_H

#include "kernels/kernels.h"
#include "matrix/matrix.h"

#include <sluice/checkpoint.h>

struct triangle {
    sluice_data *data;
    const struct matrix *matrix;
    bool is_upper;
    char uplo;
    int64_t tiles; /* on a side */
};

/* NULL, having failed the flow in the name of `caller`, if it is no matrix that BLAS can take. */
const struct matrix *check_operand(sluice_flow *flow, const char *caller, sluice_data *data);
sluice_status triangle_of(sluice_flow *flow, const char *caller, sluice_part part,
                          sluice_data *data, struct triangle *out);

/* sluice_cholesky(), with a checkpoint or NULL. */
sluice_status cholesky_submit(sluice_flow *flow, sluice_part part, sluice_data *A,
                              sluice_checkpoint *checkpoint);
/* sluice_cholesky_solve(), once its arguments are checked. The factor may have any tiles. */
sluice_status cholesky_substitute(sluice_flow *flow, sluice_part part, sluice_data *factor,
                                  sluice_data *B);

/* The argument for tile (i, j) of the lower triangle. */
static inline sluice_arg lower(sluice_arg_kind kind, const struct triangle *T, int64_t i, int64_t j)
{
    return sluice_make_arg(kind, T->data, NULL, T->is_upper ? j : i, T->is_upper ? i : j);
}

#define RD(T, i, j) lower(SLUICE_ARG_READ, T, i, j)
#define RW(T, i, j) lower(SLUICE_ARG_UPDATE, T, i, j)

static inline sluice_range lower_tiles(const struct triangle *T, int64_t first_i, int64_t end_i,
                                       int64_t first_j, int64_t end_j)
{
    return T->is_upper ? (sluice_range){T->data, first_j, end_j, first_i, end_i}
                       : (sluice_range){T->data, first_i, end_i, first_j, end_j};
}

static inline struct stride lower_own(const struct triangle *T, enum axis axis, int64_t start)
{
    return matrix_own(T->matrix, (axis == ROWS) != T->is_upper ? ROWS : COLS, start);
}

/* The first row from `start` on in which this rank may own a tile of column j, one of its own. */
static inline int64_t lower_next_own(const struct triangle *T, int64_t start, int64_t j)
{
    return matrix_next_own(T->matrix, T->is_upper ? COLS : ROWS, j, start);
}

static inline double extent(const struct triangle *T, int64_t index)
{
    return (double)tiling_extent(T->matrix->rows, index);
}

/* The cost of so many multiplications, each with an addition. */
static inline sluice_arg products(const struct triangle *T, double count)
{
    const sluice_type type = T->matrix->spec.type;
    return SLUICE_COST((type == SLUICE_C64 || type == SLUICE_C128 ? 8 : 2) * count);
}

static inline void share(sluice_flow *flow, sluice_arg tile, const sluice_range readers[],
                         int count)
{
    sluice_share(flow, tile.data, tile.i, tile.j, readers, count);
}

#endif
