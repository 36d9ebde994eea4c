/* Launching our own kernels, and sharing a lane's scratch with cuSOLVER. */
#include "kernels/cuda/cuda.h"

#include "base/number.h"

enum {
    BLOCK_THREADS = 256,
    BLOCKS_MOST = 4096, /* a few for each multiprocessor to take in turn */
    COLUMNS_A_THREAD = 4,
    /* A warp then covers 8 x 4 elements, which makes whole sectors of memory in both directions. */
    TRANSPOSING_ROWS = 8
};

struct grid_shape shape_over(int64_t rows, int64_t cols, bool transposes)
{
    const int64_t down = min64(rows, transposes ? TRANSPOSING_ROWS : BLOCK_THREADS);
    const int64_t across = min64(cols, BLOCK_THREADS / down);
    const int64_t blocks_down = min64(divide_up(rows, down), BLOCKS_MOST);
    const int64_t blocks_across =
        min64(divide_up(cols, across * COLUMNS_A_THREAD), BLOCKS_MOST / blocks_down);
    return (struct grid_shape){(unsigned)blocks_down, (unsigned)blocks_across, (unsigned)down,
                               (unsigned)across};
}

struct grid_shape one_block(int64_t threads)
{
    return (struct grid_shape){1, 1, (unsigned)threads, 1};
}

struct gpu_lane *lane_of(const struct device_slot *slot)
{
    return &gpu_of(slot->device)->lanes[slot->lane];
}

sluice_status launch(const struct device_slot *slot, enum own_kernel kernel,
                     struct grid_shape shape, void *args)
{
    const struct gpu *gpu = gpu_of(slot->device);
    const CUresult result = gpu->cu.LaunchKernel(
        gpu->kernels[kernel], shape.blocks_x, shape.blocks_y, 1, shape.threads_x, shape.threads_y,
        1, 0, lane_of(slot)->stream, &args, NULL);
    return gpu_check(gpu, result, "launching a kernel");
}

struct view view_of(sluice_tile tile)
{
    return (struct view){tile.data, tile.rows,          tile.cols,
                         tile.ld,   (int32_t)tile.type, (int32_t)sluice_type_size(tile.type)};
}

sluice_tile scratch_tile(const struct device_slot *slot, sluice_type type, int64_t rows,
                         int64_t cols)
{
    return (sluice_tile){
        .data = lane_of(slot)->scratch, .rows = rows, .cols = cols, .ld = rows, .type = type};
}

int64_t scratch_bytes_of(const sluice_tile *tile)
{
    return round_up(tile->rows * tile->cols * (int64_t)sluice_type_size(tile->type),
                    DEVICE_ALIGNMENT);
}

sluice_status solver_fits(const struct device_slot *slot, struct solver_call call, int64_t kept,
                          bool *fits)
{
    const struct gpu *gpu = gpu_of(slot->device);
    const int64_t room = lane_of(slot)->scratch_bytes - kept;
    *fits = false;
    if (!gpu->has_solver || room < 0)
        return SLUICE_OK;
    const sluice_status status = solver_measure(gpu, slot->lane, &call);
    *fits = !status && (int64_t)call.device_bytes <= room;
    return status;
}

sluice_status queue_solver(const struct device_slot *slot, struct solver_call call, int64_t kept)
{
    return solver_queue(gpu_of(slot->device), slot->lane, slot->slot, call,
                        lane_of(slot)->scratch + kept);
}
