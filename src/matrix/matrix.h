/* A matrix: its tiling, its distribution over ranks and GPUs, and its backing. */
#ifndef SLUICE_MATRIX_MATRIX_H
#define SLUICE_MATRIX_MATRIX_H

#include "base/number.h"
#include "flow/data.h"
#include "flow/services.h"
#include "matrix/symmetric.h"

/* How one dimension is cut. Nothing outside these functions assumes that the cuts are even. */
struct tiling {
    int64_t length, size;
};

static inline int64_t tiling_count(struct tiling tiling)
{
    return divide_up(tiling.length, tiling.size);
}

/* Where tile `index` starts. */
static inline int64_t tiling_cut(struct tiling tiling, int64_t index)
{
    return min64(index * tiling.size, tiling.length);
}

static inline int64_t tiling_extent(struct tiling tiling, int64_t index)
{
    return tiling_cut(tiling, index + 1) - tiling_cut(tiling, index);
}

static inline bool tiling_equal(struct tiling a, struct tiling b)
{
    return a.length == b.length && tiling_cut(a, 1) == tiling_cut(b, 1);
}

/* The tile size for a dimension of `length` elements. Every rank gets the same. */
int64_t tile_size_for(const struct flow_scale *scale, sluice_type type, int64_t length);
/* The same for a product on cores whose result has at least this side; otherwise 0. */
int64_t tile_size_for_product(const struct flow_scale *scale, sluice_type type, int64_t side);
/* The size beyond which the profile shows that GPUs get no faster; INT64_MAX if it is unknown. */
int64_t tile_size_enough(const struct flow_scale *scale, sluice_type type);

struct matrix {
    sluice_data data;
    sluice_matrix_spec spec;
    sluice_layout *layout; /* the reference that keeps the spec's alive */
    struct tiling rows, cols;
    struct symmetric pattern; /* if spec.symmetric_ranks */
    bool is_coarse;           /* its factorization will be refined, so GPUs may update it in TF32 */
};

/* Fill in what the spec of a tiled matrix leaves open about its ranks. */
void choose_distribution(struct matrix *matrix, int ranks, const struct flow_scale *scale);

/* NULL if `data` is no matrix. */
const struct matrix *matrix_of(const sluice_data *data);

/* A rank's tile columns go to its GPUs in turn; a tall matrix deals out its rows instead. */
static inline bool deals_rows_to_gpus(const sluice_data *data)
{
    return data->rows > data->cols;
}

enum axis { ROWS, COLS };

/* The tile rows or columns from `start` on in which this rank may own a tile. */
struct stride matrix_own(const struct matrix *matrix, enum axis axis, int64_t start);

/*
 * The first tile from `start` on, along `axis` in one `line` of matrix_own(), that this rank may
 * own, or INT64_MAX. It names tiles of other ranks only if the spec has an owner function.
 */
int64_t matrix_next_own(const struct matrix *matrix, enum axis axis, int64_t line, int64_t start);

#endif
