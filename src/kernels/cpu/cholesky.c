/* The tile kernels of Cholesky on a core. How they split depends on the shape alone. */
#include "base/number.h"
#include "kernels/cpu/blas.h"
#include "kernels/kernels.h"

#include <math.h>
#include <stdbool.h>

/* Stock trsm is much slower than gemm, so only triangles up to this size are left to it. */
enum { TRSM_LEAF = 48, SPLIT_MULTIPLE = 8 };

/* A tile, or part of one, in the integers that BLAS takes. */
struct block {
    char *data;
    int rows, cols, ld;
    sluice_type type;
};

static struct block block_of(const sluice_tile *tile)
{
    return (struct block){tile->data, (int)tile->rows, (int)tile->cols, (int)tile->ld, tile->type};
}

static struct block part_of(struct block whole, int row, int col, int rows, int cols)
{
    whole.data += (row + (int64_t)col * whole.ld) * (int64_t)sluice_type_size(whole.type);
    whole.rows = rows;
    whole.cols = cols;
    return whole;
}

static void subtract_product(char trans_a, struct block A, char trans_b, struct block B,
                             struct block C)
{
    const struct blas *blas = blas_for(C.type);
    const int k = trans_a == 'N' ? A.cols : A.rows;
    blas->gemm(&trans_a, &trans_b, &C.rows, &C.cols, &k, blas->minus_one, A.data, &A.ld, B.data,
               &B.ld, blas->one, C.data, &C.ld, 1, 1);
}

/* Halve T, solve with one half, subtract its share from the rest of B, and solve with the other. */
static void solve(const struct tile_op *op, struct block T, struct block B)
{
    if (T.rows <= TRSM_LEAF) {
        const struct blas *blas = blas_for(B.type);
        blas->trsm(&op->side, &op->uplo, &op->trans_a, "N", &B.rows, &B.cols, blas->one, T.data,
                   &T.ld, B.data, &B.ld, 1, 1, 1, 1);
        return;
    }
    const bool left = op->side == 'L';
    const int head = (int)round_up(T.rows / 2, SPLIT_MULTIPLE);
    const int tail = T.rows - head;
    const struct block halves[] = {part_of(T, 0, 0, head, head),
                                   part_of(T, head, head, tail, tail)};
    const struct block corner =
        op->uplo == 'L' ? part_of(T, head, 0, tail, head) : part_of(T, 0, head, head, tail);
    const struct block X[] = {
        left ? part_of(B, 0, 0, head, B.cols) : part_of(B, 0, 0, B.rows, head),
        left ? part_of(B, head, 0, tail, B.cols) : part_of(B, 0, head, B.rows, tail)};

    const bool acts_as_lower = (op->uplo == 'L') == (op->trans_a == 'N');
    const int first = acts_as_lower == left ? 0 : 1;
    solve(op, halves[first], X[first]);
    if (left)
        subtract_product(op->trans_a, corner, 'N', X[first], X[1 - first]);
    else
        subtract_product('N', X[first], op->trans_a, corner, X[1 - first]);
    solve(op, halves[1 - first], X[1 - first]);
}

static double real_diagonal(const sluice_tile *tile, int64_t index)
{
    const void *element =
        (char *)tile->data + index * (tile->ld + 1) * (int64_t)sluice_type_size(tile->type);
    const bool is_single = tile->type == SLUICE_F32 || tile->type == SLUICE_C64;
    return is_single ? *(const float *)element : *(const double *)element;
}

sluice_status potrf_cpu(sluice_task *task, const sluice_tile tiles[], const void *value)
{
    (void)task;
    const struct tile_op *op = value;
    const struct block A = block_of(&tiles[0]);
    int info = 0;
    blas_for(A.type)->potrf(&op->uplo, &A.rows, A.data, &A.ld, &info, 1);

    /* Some libraries accept a pivot that is NaN. */
    for (int column = 1; column <= A.rows; column++)
        if (column == info || !isfinite(real_diagonal(&tiles[0], column - 1)))
            return fail_not_positive_definite(tiles[0].first_col + column);
    return SLUICE_OK;
}

sluice_status trsm_cpu(sluice_task *task, const sluice_tile tiles[], const void *value)
{
    (void)task;
    solve(value, block_of(&tiles[0]), block_of(&tiles[1]));
    return SLUICE_OK;
}

sluice_status herk_cpu(sluice_task *task, const sluice_tile tiles[], const void *value)
{
    (void)task;
    const struct tile_op *op = value;
    const struct block A = block_of(&tiles[0]);
    const struct block C = block_of(&tiles[1]);
    const struct blas *blas = blas_for(C.type);
    const int k = op->trans_a == 'N' ? A.cols : A.rows;
    blas->herk(&op->uplo, &op->trans_a, &C.rows, &k, blas->minus_one, A.data, &A.ld, blas->one,
               C.data, &C.ld, 1, 1);
    return SLUICE_OK;
}

sluice_status gemm_cpu(sluice_task *task, const sluice_tile tiles[], const void *value)
{
    (void)task;
    const struct tile_op *op = value;
    subtract_product(op->trans_a, block_of(&tiles[0]), op->trans_b, block_of(&tiles[1]),
                     block_of(&tiles[2]));
    return SLUICE_OK;
}

sluice_status log_diagonal_cpu(sluice_task *task, const sluice_tile tiles[], const void *value)
{
    (void)task, (void)value;
    double sum = 0;
    for (int64_t index = 0; index < tiles[0].rows; index++)
        sum += log(fabs(real_diagonal(&tiles[0], index)));
    *(double *)tiles[1].data = sum;
    return SLUICE_OK;
}
