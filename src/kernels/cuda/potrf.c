/*
 * The Cholesky factor of a tile, in blocks as large as the lane's scratch allows: with the default
 * budget, the whole tile at once. cuSOLVER factors a packed copy of each diagonal block. Without
 * cuSOLVER, or without room for it, a kernel of ours factors small blocks in place.
 */
#include "kernels/cuda/blas.h"

#include "base/number.h"
#include "base/status.h"
#include "device/cuda/gpu.h"
#include "flow/services.h"

#include <stdlib.h>

enum { THREADS_ACROSS = 16, BLOCKS_ACROSS_MOST = 128 };

struct factoring {
    const struct device_slot *slot;
    struct gpu *gpu;
    struct gpu_lane *lane;
    const sluice_tile *tile;
    bool upper;

    int64_t block; /* the order of all diagonal blocks but the last */
    bool by_solver;
    int64_t device_bytes, host_bytes; /* cuSOLVER's workspaces, for any one block */
};

static int verdict_index(const struct device_slot *slot)
{
    return slot->lane * LANE_DEPTH + slot->slot;
}

static sluice_status check_verdict(const struct device_slot *slot)
{
    const int32_t column = gpu_of(slot->device)->verdicts[verdict_index(slot)];
    return column == NO_BAD_COLUMN ? SLUICE_OK
                                   : fail_not_positive_definite(slot->check_value + column);
}

static sluice_status make_room_for(struct factoring *f, int64_t order)
{
    const cudaDataType type = cuda_types[f->tile->type].data_type;
    size_t device_bytes = 0;
    size_t host_bytes = 0;
    const cusolverStatus_t result = f->gpu->cusolver.potrf_sizes(
        f->lane->solver, f->lane->solver_params, CUBLAS_FILL_MODE_LOWER, order, type,
        f->lane->scratch, order, type, &device_bytes, &host_bytes);
    f->device_bytes = max64(f->device_bytes, (int64_t)device_bytes);
    f->host_bytes = max64(f->host_bytes, round_up((int64_t)host_bytes, DEVICE_ALIGNMENT));
    return cusolver_check(result, "sizing potrf");
}

static int64_t packed_bytes(const struct factoring *f)
{
    return round_up(f->block * f->block * (int64_t)sluice_type_size(f->tile->type),
                    DEVICE_ALIGNMENT);
}

/* Sets `by_solver` if cuSOLVER can work in blocks of `block`. */
static sluice_status try_block(struct factoring *f, int64_t block)
{
    f->block = block;
    f->device_bytes = f->host_bytes = 0;
    if (!f->gpu->has_solver || packed_bytes(f) > f->lane->scratch_bytes)
        return SLUICE_OK;
    sluice_status status = make_room_for(f, block);
    if (!status && f->tile->rows % block)
        status = make_room_for(f, f->tile->rows % block);
    f->by_solver = packed_bytes(f) + f->device_bytes <= f->lane->scratch_bytes;
    return status;
}

/* Each block gets its own host workspace, which must last until the slot's mark has passed. */
static sluice_status plan(struct factoring *f)
{
    sluice_status status = try_block(f, f->tile->rows);
    while (!status && !f->by_solver && f->block > SMALL_ORDER)
        status = try_block(f, round_up(f->block / 2, SMALL_ORDER));
    if (status || !f->by_solver)
        return status;

    void **host = &f->lane->host_scratch[f->slot->slot];
    free(*host);
    *host = malloc((size_t)(divide_up(f->tile->rows, f->block) * f->host_bytes) + 1);
    return *host ? SLUICE_OK : fail_memory("cuSOLVER's workspace");
}

/* The block at (row, col) of the lower triangle, or its mirror image in the upper. */
static sluice_tile block_at(const struct factoring *f, int64_t row, int64_t col, int64_t rows,
                            int64_t cols)
{
    sluice_tile block = *f->tile;
    const int64_t offset = f->upper ? col + row * block.ld : row + col * block.ld;
    block.data = (char *)block.data + offset * (int64_t)sluice_type_size(block.type);
    block.rows = f->upper ? cols : rows;
    block.cols = f->upper ? rows : cols;
    return block;
}

struct launch_shape {
    unsigned blocks_across, threads_x, threads_y;
};

static sluice_status launch(const struct factoring *f, enum own_kernel kernel,
                            struct launch_shape shape, int64_t first, int64_t order)
{
    struct triangle_args args = {.block = block_at(f, first, first, order, order).data,
                                 .packed = f->lane->scratch,
                                 .state = f->lane->state,
                                 .verdict = &f->gpu->verdicts_on_device[verdict_index(f->slot)],
                                 .ld = f->tile->ld,
                                 .order = (int32_t)order,
                                 .columns_before = (int32_t)first,
                                 .type = (int32_t)f->tile->type,
                                 .upper = f->upper};
    void *parameters[] = {&args};
    const CUresult result = f->gpu->cu.LaunchKernel(
        f->gpu->kernels[kernel], shape.blocks_across, shape.blocks_across, 1, shape.threads_x,
        shape.threads_y, 1, 0, f->lane->stream, parameters, NULL);
    return gpu_check(f->gpu, result, "launching potrf");
}

static sluice_status factor_packed(const struct factoring *f, int64_t first, int64_t order)
{
    const struct gpu_lane *lane = f->lane;
    const cudaDataType type = cuda_types[f->tile->type].data_type;
    char *host = (char *)lane->host_scratch[f->slot->slot] + first / f->block * f->host_bytes;
    const cusolverStatus_t result = f->gpu->cusolver.potrf(
        lane->solver, lane->solver_params, CUBLAS_FILL_MODE_LOWER, order, type, lane->scratch,
        order, type, lane->scratch + packed_bytes(f), (size_t)f->device_bytes, host,
        (size_t)f->host_bytes, &lane->state->info);
    return cusolver_check(result, "potrf");
}

static sluice_status factor_diagonal(const struct factoring *f, int64_t first, int64_t order)
{
    if (!f->by_solver)
        return launch(f, FACTOR_SMALL, (struct launch_shape){1, (unsigned)order, 1}, first, order);

    const struct launch_shape square = {
        (unsigned)min64(divide_up(order, THREADS_ACROSS), BLOCKS_ACROSS_MOST), THREADS_ACROSS,
        THREADS_ACROSS};
    sluice_status status = launch(f, PACK_TRIANGLE, square, first, order);
    if (!status)
        status = factor_packed(f, first, order);
    return status ? status : launch(f, UNPACK_FACTOR, square, first, order);
}

static sluice_status update_trailing(const struct factoring *f, int64_t first, int64_t order)
{
    const int64_t next = first + order;
    const int64_t rest = f->tile->rows - next;
    const sluice_tile diagonal = block_at(f, first, first, order, order);
    const sluice_tile panel = block_at(f, next, first, rest, order);
    const sluice_tile trailing = block_at(f, next, next, rest, rest);
    const char uplo = f->upper ? 'U' : 'L';
    const struct tile_op solve = {.side = f->upper ? 'L' : 'R', .uplo = uplo, .trans_a = 'C'};
    const struct tile_op update = {.uplo = uplo, .trans_a = f->upper ? 'C' : 'N'};

    const sluice_status status = queue_trsm(f->slot, solve, &diagonal, &panel);
    return status ? status : queue_herk(f->slot, update, &panel, &trailing);
}

static sluice_status queue_factor(const struct factoring *f)
{
    const int64_t n = f->tile->rows;
    const CUresult result = f->gpu->cu.MemsetD32Async(device_address(&f->lane->state->bad_column),
                                                      NO_BAD_COLUMN, 1, f->lane->stream);
    sluice_status status = gpu_check(f->gpu, result, "launching potrf");
    for (int64_t first = 0; !status && first < n; first += f->block) {
        const int64_t order = min64(f->block, n - first);
        status = factor_diagonal(f, first, order);
        if (!status && first + order < n)
            status = update_trailing(f, first, order);
    }
    return status ? status : launch(f, PUBLISH_VERDICT, (struct launch_shape){1, 1, 1}, 0, 0);
}

sluice_status cuda_potrf(sluice_task *task, const struct tile_op *op, const sluice_tile tiles[])
{
    struct device_slot *slot = task_slot(task);
    struct gpu *gpu = gpu_of(slot->device);
    struct factoring f = {.slot = slot,
                          .gpu = gpu,
                          .lane = &gpu->lanes[slot->lane],
                          .tile = &tiles[0],
                          .upper = op->uplo == 'U'};
    sluice_status status = check_tiles_fit_cublas(tiles, 1);
    if (status || tiles[0].rows == 0)
        return status;

    status = plan(&f);
    if (!status)
        status = queue_factor(&f);
    if (!status) {
        slot->check = check_verdict;
        slot->check_value = tiles[0].first_col;
    }
    return status;
}
