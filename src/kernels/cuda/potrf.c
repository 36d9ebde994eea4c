/*
 * The Cholesky factor of a tile, in blocks as large as the lane's scratch allows: with the default
 * budget, the whole tile at once. cuSOLVER factors a packed copy of each diagonal block. Without
 * cuSOLVER, or without room for it, a kernel of ours factors small blocks in place.
 */
#include "kernels/cuda/cuda.h"

#include "base/number.h"

struct factoring {
    const struct device_slot *slot;
    struct gpu *gpu;
    struct gpu_lane *lane;
    const sluice_tile *tile;
    bool upper;

    int64_t block; /* the order of all diagonal blocks but the last */
    bool by_solver;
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

static struct solver_call call_for(const struct factoring *f, int64_t order)
{
    return (struct solver_call){.routine = SOLVER_POTRF,
                                .A = scratch_tile(f->slot, f->tile->type, order, order),
                                .info = &f->lane->state->info};
}

/* Sets `by_solver` if cuSOLVER can work in blocks of `block`. */
static sluice_status try_block(struct factoring *f, int64_t block)
{
    const int64_t last = f->tile->rows % block;
    struct solver_call calls[] = {call_for(f, block), call_for(f, last ? last : block)};
    sluice_status status = SLUICE_OK;
    f->block = block;
    f->by_solver = true;
    for (int i = 0; !status && f->by_solver && i < COUNT_OF(calls); i++)
        status = solver_fits(f->slot, calls[i], scratch_bytes_of(&calls[i].A), &f->by_solver);
    return status;
}

static sluice_status plan(struct factoring *f)
{
    sluice_status status = try_block(f, f->tile->rows);
    while (!status && !f->by_solver && f->block > SMALL_ORDER)
        status = try_block(f, round_up(f->block / 2, SMALL_ORDER));
    return status;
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

static sluice_status launch_on(const struct factoring *f, enum own_kernel kernel,
                               struct grid_shape shape, int64_t first, int64_t order)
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
    return launch(f->slot, kernel, shape, &args);
}

static sluice_status factor_diagonal(const struct factoring *f, int64_t first, int64_t order)
{
    if (!f->by_solver)
        return launch_on(f, FACTOR_SMALL, one_block(order), first, order);

    const struct grid_shape square = shape_over(order, order, false);
    const struct solver_call call = call_for(f, order);
    sluice_status status = launch_on(f, PACK_TRIANGLE, square, first, order);
    if (!status)
        status = queue_solver(f->slot, call, scratch_bytes_of(&call.A));
    return status ? status : launch_on(f, UNPACK_FACTOR, square, first, order);
}

static sluice_status update_trailing(const struct factoring *f, int64_t first, int64_t order)
{
    const int64_t next = first + order;
    const int64_t rest = f->tile->rows - next;
    const sluice_tile diagonal = block_at(f, first, first, order, order);
    const sluice_tile panel = block_at(f, next, first, rest, order);
    const sluice_tile trailing = block_at(f, next, next, rest, rest);
    const char uplo = f->upper ? 'U' : 'L';
    const struct tile_op solve = {
        .side = f->upper ? 'L' : 'R', .uplo = uplo, .trans_a = 'C', .alpha = 1};
    const struct tile_op update = {
        .uplo = uplo, .trans_a = f->upper ? 'C' : 'N', .alpha = -1, .beta = 1};

    const sluice_status status = queue_trsm(f->slot, solve, diagonal, panel);
    return status ? status : queue_herk(f->slot, update, panel, trailing);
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
    return status ? status : launch_on(f, PUBLISH_VERDICT, one_block(1), 0, 0);
}

sluice_status queue_potrf(struct device_slot *slot, struct tile_op op, sluice_tile A)
{
    struct gpu *gpu = gpu_of(slot->device);
    struct factoring f = {.slot = slot,
                          .gpu = gpu,
                          .lane = &gpu->lanes[slot->lane],
                          .tile = &A,
                          .upper = op.uplo == 'U'};
    if (A.rows == 0)
        return SLUICE_OK;

    sluice_status status = plan(&f);
    if (!status)
        status = queue_factor(&f);
    if (!status) {
        slot->check = check_verdict;
        slot->check_value = A.first_col;
    }
    return status;
}
