#include "kernels/cpu/blas.h"
#include "kernels/cpu/cpu.h"
#include "kernels/cpu/element.h"

#include <math.h>

sluice_status cpu_potrf(sluice_task *task, const struct tile_op *op, const sluice_tile tiles[])
{
    (void)task;
    const struct fortran_tile A = fortran_tile(&tiles[0]);
    int info = 0;
    blas_for(tiles[0].type)->potrf(op->uplo == 'U' ? "U" : "L", &A.rows, A.data, &A.ld, &info, 1);

    /* Some libraries accept a pivot that is NaN. */
    for (int index = 0; index < A.rows; index++)
        if (index + 1 == info || !isfinite(creal(element_at(&tiles[0], index, index))))
            return fail_not_positive_definite(tiles[0].first_col + index + 1);
    return SLUICE_OK;
}
