/* LU of a panel by halving its columns, so that nearly all of the work is in parallel products. */
#include "base/number.h"
#include "kernels/cpu/blas.h"
#include "kernels/cpu/cpu.h"

#include <string.h>

enum { LEAF = 16, COLUMNS_A_SLICE = 64 };

struct swapping {
    sluice_tile columns;
    const int64_t *pivots; /* from 1, counted from the first row of `columns` */
    int64_t count;
};

static inline void swap_in_column(char *column, const struct swapping *swapping, int64_t size)
{
    for (int64_t row = 0; row < swapping->count; row++) {
        char held[16];
        char *other = column + (swapping->pivots[row] - 1) * size;
        memcpy(held, other, (size_t)size);
        memmove(other, column + row * size, (size_t)size);
        memcpy(column + row * size, held, (size_t)size);
    }
}

static sluice_status swap_slice(void *context, int64_t index)
{
    const struct swapping *swapping = context;
    const size_t size = sluice_type_size(swapping->columns.type);
    const int64_t end = min64((index + 1) * COLUMNS_A_SLICE, swapping->columns.cols);
    for (int64_t col = index * COLUMNS_A_SLICE; col < end; col++) {
        char *column = tile_part(swapping->columns, 0, col, 1, 1).data;
        if (size == 4) /* with a constant size, each copy is one instruction */
            swap_in_column(column, swapping, 4);
        else if (size == 8)
            swap_in_column(column, swapping, 8);
        else
            swap_in_column(column, swapping, 16);
    }
    return SLUICE_OK;
}

static void swap(sluice_task *task, sluice_tile columns, const int64_t pivots[], int64_t count)
{
    struct swapping swapping = {columns, pivots, count};
    sluice_task_slices(task, divide_up(columns.cols, COLUMNS_A_SLICE), swap_slice, &swapping);
}

/* A zero pivot is no failure: LAPACK goes on, and it shows on the diagonal. */
static void factor_leaf(const sluice_tile *leaf, int64_t pivots[])
{
    const struct fortran_tile A = fortran_tile(leaf);
    int chosen[LEAF] = {0};
    int info = 0;
    blas_for(leaf->type)->getrf(&A.rows, &A.cols, A.data, &A.ld, chosen, &info);
    for (int row = 0; row < A.rows && row < A.cols; row++) /* NaN has led libraries out of range */
        pivots[row] = clamp64(chosen[row], row + 1, A.rows);
}

static sluice_status factor(sluice_task *task, sluice_tile A, int64_t pivots[])
{
    const int64_t order = min64(A.rows, A.cols);
    if (order <= LEAF) {
        factor_leaf(&A, pivots);
        return SLUICE_OK;
    }
    const int64_t head = round_up(order / 2, LEAF);
    const int64_t below = A.rows - head;
    const int64_t right = A.cols - head;
    const sluice_tile L21 = tile_part(A, head, 0, below, head);
    const sluice_tile U12 = tile_part(A, 0, head, head, right);
    const sluice_tile A22 = tile_part(A, head, head, below, right);

    sluice_status status = factor(task, tile_part(A, 0, 0, A.rows, head), pivots);
    if (status)
        return status;
    swap(task, tile_part(A, 0, head, A.rows, right), pivots, head);
    status = cpu_trsm(task, &(struct tile_op){.diag = 'U', .alpha = 1},
                      (sluice_tile[]){tile_part(A, 0, 0, head, head), U12});
    if (!status)
        status = cpu_parallel_gemm(task, &(struct tile_op){.alpha = -1, .beta = 1},
                                   (sluice_tile[]){L21, U12, A22});
    if (!status)
        status = factor(task, A22, pivots + head);
    if (status)
        return status;
    swap(task, L21, pivots + head, order - head);
    for (int64_t row = head; row < order; row++)
        pivots[row] += head;
    return SLUICE_OK;
}

sluice_status cpu_getrf(sluice_task *task, const struct tile_op *op, const sluice_tile tiles[])
{
    (void)op;
    return factor(task, tiles[0], tiles[1].data);
}
