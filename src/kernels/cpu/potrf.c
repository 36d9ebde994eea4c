/* Cholesky of a tile by halving it, so that nearly all of the work is in products. */
#include "base/number.h"
#include "kernels/cpu/blas.h"
#include "kernels/cpu/blocked.h"
#include "kernels/cpu/cpu.h"
#include "kernels/cpu/element.h"

#include <math.h>

enum { LEAF = 24 };

static sluice_status factor_by_lapack(const sluice_tile *tile, bool is_upper)
{
    const struct fortran_tile A = fortran_tile(tile);
    int info = 0;
    blas_for(tile->type)->potrf(is_upper ? "U" : "L", &A.rows, A.data, &A.ld, &info, 1);

    /* Some libraries accept a pivot that is NaN. */
    for (int index = 0; index < A.rows; index++)
        if (index + 1 == info || !isfinite(creal(element_at(tile, index, index))))
            return fail_not_positive_definite(tile->first_col + index + 1);
    return SLUICE_OK;
}

sluice_status cpu_potrf(sluice_task *task, const struct tile_op *op, const sluice_tile tiles[])
{
    const sluice_tile A = tiles[0];
    const bool is_upper = op->uplo == 'U';
    const struct tile_op solve = {
        .side = is_upper ? 'L' : 'R', .uplo = op->uplo, .trans_a = 'C', .alpha = 1};
    if (A.rows <= LEAF || !micro_kernels_for(&solve, &A))
        return factor_by_lapack(&A, is_upper);

    const int64_t head = round_up(A.rows / 2, LEAF);
    const int64_t tail = A.rows - head;
    const sluice_tile parts[] = {tile_part(A, 0, 0, head, head),
                                 is_upper ? tile_part(A, 0, head, head, tail)
                                          : tile_part(A, head, 0, tail, head),
                                 tile_part(A, head, head, tail, tail)};
    const struct tile_op subtract = {
        .uplo = op->uplo, .trans_a = is_upper ? 'C' : 'N', .alpha = -1, .beta = 1};

    sluice_status status = cpu_potrf(task, op, &parts[0]);
    if (!status)
        status = cpu_trsm(task, &solve, &parts[0]);
    if (!status)
        status = cpu_herk(task, &subtract, &parts[1]);
    return status ? status : cpu_potrf(task, op, &parts[2]);
}
