#include "kernels/cuda/cuda.h"

#include "flow/services.h"

/* `name` checks its first `count` tiles, and then hands the other arguments to queue_`name`. */
#define DEFINE_OPERATION(name, count, ...)                                                         \
    static sluice_status name(sluice_task *task, const struct tile_op *op,                         \
                              const sluice_tile tiles[])                                           \
    {                                                                                              \
        (void)op;                                                                                  \
        const sluice_status status = check_tiles_fit_cublas(tiles, count);                         \
        return status ? status : queue_##name(task_slot(task), __VA_ARGS__);                       \
    }

DEFINE_OPERATION(gemm, 3, *op, tiles[0], tiles[1], tiles[2])
DEFINE_OPERATION(hemm, 3, *op, tiles[0], tiles[1], tiles[2])
DEFINE_OPERATION(herk, 2, *op, tiles[0], tiles[1])
DEFINE_OPERATION(syrk, 2, *op, tiles[0], tiles[1])
DEFINE_OPERATION(trsm, 2, *op, tiles[0], tiles[1])
DEFINE_OPERATION(trmm, 2, *op, tiles[0], tiles[1])
DEFINE_OPERATION(add, 0, *op, tiles[0], tiles[1])
DEFINE_OPERATION(set, 0, *op, tiles[0])
DEFINE_OPERATION(getrf, 1, tiles[0], tiles[1].data)
DEFINE_OPERATION(geqrt, 2, tiles[0], tiles[1])

const struct engine cuda_engine = {.gemm = gemm,
                                   .hemm = hemm,
                                   .herk = herk,
                                   .syrk = syrk,
                                   .trsm = trsm,
                                   .trmm = trmm,
                                   .add = add,
                                   .set = set,
                                   .potrf = cuda_potrf,
                                   .getrf = getrf,
                                   .geqrt = geqrt,
                                   .swap_rows = cuda_swap_rows,
                                   .copy_rows = cuda_copy_rows};
