/* The kernels that tests, examples and benchmarks launch as a user would, from their source. */
#include "cuda_double/kernel.h"

#include "../bench/gpu/hand_kernels.cu"
#include "../examples/halo/smooth_kernel.cuh"
#include "../examples/stencil/heat_kernel.cuh"
#include "../examples/stream/cool_kernel.cuh"
#include "gpu/user_kernels.cu"

static void declare_axpy(void *arguments, struct access accesses[MAX_ACCESSES])
{
    struct axpy_args *args = arguments;
    accesses[0] = matrix_access(READS, &args->x, args->rows, args->cols, args->x_ld, 8);
    accesses[1] = matrix_access(WRITES, &args->y, args->rows, args->cols, args->y_ld, 8);
}

static void declare_mix(void *arguments, struct access accesses[MAX_ACCESSES])
{
    struct mix_args *args = arguments;
    for (int k = 0; k < args->task.count; k++) {
        sluice_tile *tile = &args->tiles[k];
        accesses[k] = matrix_access(args->task.kinds[k] & SLUICE_ARG_WRITE ? WRITES : READS,
                                    &tile->data, tile->rows, tile->cols, tile->ld, 8);
    }
}

static void declare_cool(void *arguments, struct access accesses[MAX_ACCESSES])
{
    sluice_tile *tile = arguments;
    accesses[0] = matrix_access(WRITES, &tile->data, tile->rows, tile->cols, tile->ld, 8);
}

static void declare_rows(void *arguments, struct access accesses[MAX_ACCESSES])
{
    struct rows_args *args = arguments;
    const int64_t packed_bytes = (int64_t)args->rows * args->width * args->word_bytes;
    accesses[0] = bytes_access(args->unpacks ? WRITES : READS, &args->array,
                               args->messages * args->pitch * args->word_bytes, args->word_bytes);
    accesses[1] = bytes_access(args->unpacks ? READS : WRITES, &args->packed,
                               args->messages * packed_bytes, args->word_bytes);
    accesses[2] = bytes_access(READS, &args->list, args->list ? 4 * (int64_t)args->rows : 0, 4);
}

static void declare_heat(void *arguments, struct access accesses[MAX_ACCESSES])
{
    struct heat_block *block = arguments;
    const int64_t plane = block->side * block->side;
    accesses[0] = matrix_access(WRITES, &block->next, plane, block->side, plane, 8);
    accesses[1] = matrix_access(READS, &block->now, plane, block->side, plane, 8);
    for (int k = 0; k < 2 * AXES; k++)
        accesses[2 + k] = matrix_access(READS, &block->faces[k / 2][k % 2], plane, 1, plane, 8);
}

static void declare_smooth(void *arguments, struct access accesses[MAX_ACCESSES])
{
    struct smoothing *step = arguments;
    accesses[0] = matrix_access(READS, &step->from, FRAMED, FRAMED, FRAMED, 8);
    accesses[1] = matrix_access(WRITES, &step->to, FRAMED, FRAMED, FRAMED, 8);
}

static void declare_nothing(void *arguments, struct access accesses[MAX_ACCESSES])
{
    (void)arguments, (void)accesses;
}

/* For the double's own tests. It declares a square tile, and touches only the diagonal. */
static void clear_diagonal(sluice_tile tile)
{
    for (int64_t i = 0; i < tile.rows; i++)
        ((double *)tile.data)[i + i * tile.ld] = 0;
}

static int64_t diagonal_bytes(const void *arguments)
{
    return 8 * ((const sluice_tile *)arguments)->rows;
}

SPARSE_HOST_KERNEL(clear_diagonal, sluice_tile, declare_cool, false, diagonal_bytes);
HOST_KERNEL(axpy, struct axpy_args, declare_axpy, false);
HOST_KERNEL(mix, struct mix_args, declare_mix, false);
HOST_KERNEL(cool_tile, sluice_tile, declare_cool, false);
HOST_KERNEL(move_rows_4, struct rows_args, declare_rows, false);
HOST_KERNEL(move_rows_8, struct rows_args, declare_rows, false);
HOST_KERNEL(move_rows_16, struct rows_args, declare_rows, false);
HOST_KERNEL(heat_planes, struct heat_block, declare_heat, false);
HOST_KERNEL(smooth, struct smoothing, declare_smooth, false);
HOST_KERNEL(dawdle, struct dawdle_args, declare_nothing, false);

const struct host_kernel *const test_kernels[] = {&axpy_on_host,
                                                  &mix_on_host,
                                                  &cool_tile_on_host,
                                                  &heat_planes_on_host,
                                                  &smooth_on_host,
                                                  &dawdle_on_host,
                                                  &move_rows_4_on_host,
                                                  &move_rows_8_on_host,
                                                  &move_rows_16_on_host,
                                                  &clear_diagonal_on_host,
                                                  NULL};
