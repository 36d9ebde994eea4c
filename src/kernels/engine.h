/*
 * What a kernel's body can do to tiles, on a core or on a GPU. A body that uses only these serves
 * both, and touches no element itself. On a GPU they queue their work. All accept empty tiles.
 */
#ifndef SLUICE_KERNELS_ENGINE_H
#define SLUICE_KERNELS_ENGINE_H

#include <sluice/task.h>
#include <stdbool.h>

/* Part of a tile, counted from its first element. With no rows, it stands for the whole. */
struct region {
    int64_t row, col, rows, cols;
};

/* The options of an operation, in BLAS's letters. A letter that is 0 means L, N or everything. */
struct tile_op {
    char side;             /* L or R */
    char uplo;             /* L or U */
    char trans_a, trans_b; /* N, T or C; real types read C as T */
    char diag;             /* U for ones that are not read */
    bool is_coarse;        /* a GPU may round a single-precision product's operands to TF32 */
    double _Complex alpha, beta;
    /* For add and set: element (r, c) of the output is on its diagonal if r - c is this. */
    int64_t diagonal;
    /* For the kernels of kernels.h: the part of each of their tiles to work on. */
    struct region regions[3];
};

/*
 * Exchanges of rows, in a tile of 32-bit words that is cut into segments. Word s says at which pair
 * segment s starts, and one more word ends the last. Pair p is the two words from `pairs_at + 2 p`.
 * No row stands twice in a segment, so its pairs can be worked on in any order.
 */
struct row_pairs {
    const int32_t *words; /* where the tiles are */
    int64_t pairs_at;
    int64_t first_segment, end_segment;
    int64_t most_pairs; /* a bound on their number, for those who cannot read the words */
};

/* A buffer of rows holds that of pair p in its column p - (the first pair of `base_segment`). */
struct row_buffer {
    sluice_tile tile;
    int64_t base_segment;
    int member; /* which row of each pair is meant: 0 or 1 */
};

typedef sluice_status engine_fn(sluice_task *task, const struct tile_op *op,
                                const sluice_tile tiles[]);

/* With beta = 0, the output is not read. */
struct engine {
    /* (A, B, C): C = alpha trans_a(A) trans_b(B) + beta C */
    engine_fn *gemm;
    /* (A, B, C): C = alpha A B + beta C, where A is Hermitian, and given by its `uplo` triangle */
    engine_fn *hemm;
    /* (A, C): C = alpha trans_a(A) trans_a(A)^H + beta C in `uplo` alone; syrk has ^T instead */
    engine_fn *herk, *syrk;
    /* (T, B): B = alpha trans_a(T)^-1 B, or on the right; trmm is the same without the inverse */
    engine_fn *trsm, *trmm;
    /*
     * (A, B): B = alpha trans_a(A) + beta B, on and to the `uplo` side of B's `diagonal`; with
     * `diag` U, the diagonal itself is left alone. With alpha = 1 and beta = 0 it copies exactly.
     * The types may differ, but not from complex to real. `trans_a` may also be R, the conjugate.
     */
    engine_fn *add;
    /* (B): B = beta B + alpha I, within the same bounds, where I has ones on the `diagonal` */
    engine_fn *set;

    /* (A): its Cholesky factor, in `uplo`. The task fails if A is not positive definite. */
    engine_fn *potrf;
    /* (A, p): LAPACK's getrf, in parallel. p has min(m, n) pivots of type I64, from 1. */
    engine_fn *getrf;
    /*
     * (A, T): LAPACK's geqrt with one block, in parallel. T is square, of order min(m, n), with tau
     * on its diagonal and zeros below.
     */
    engine_fn *geqrt;

    /* Exchange each pair's first row in X with its second in Y, which may be X. */
    sluice_status (*swap_rows)(sluice_task *task, const struct row_pairs *pairs,
                               const sluice_tile *X, const sluice_tile *Y);
    /* Copy each pair's row from X to the buffer, or back if `to_buffer` is false. */
    sluice_status (*copy_rows)(sluice_task *task, const struct row_pairs *pairs,
                               const sluice_tile *X, const struct row_buffer *buffer,
                               bool to_buffer);
};

extern const struct engine cpu_engine;
extern const struct engine cuda_engine; /* only with SLUICE_HAVE_CUDA */

const struct engine *engine_of(sluice_task *task);

/* A kernel whose body uses only its engine. A build without CUDA can still plan for GPUs. */
#define ENGINE_KERNEL(label, body)                                                                 \
    {                                                                                              \
        .name = (label), .cpu = (body), .cuda = (body)                                             \
    }

static inline sluice_tile tile_part(sluice_tile tile, int64_t row, int64_t col, int64_t rows,
                                    int64_t cols)
{
    tile.data = (char *)tile.data + (row + col * tile.ld) * (int64_t)sluice_type_size(tile.type);
    tile.first_row += row;
    tile.first_col += col;
    tile.rows = rows;
    tile.cols = cols;
    return tile;
}

static inline sluice_tile tile_region(sluice_tile tile, struct region region)
{
    return region.rows ? tile_part(tile, region.row, region.col, region.rows, region.cols) : tile;
}

static inline bool is_transposed(char trans)
{
    return trans == 'T' || trans == 'C';
}

/* The failure of potrf; `column` counts from 1, in the whole matrix. */
sluice_status fail_not_positive_definite(int64_t column);

#endif
