/*
 * LU of a panel, block by block. cuSOLVER factors each while a copy waits in the scratch. If the
 * block proves singular or holds NaN, a kernel of ours starts again from the copy, so that the
 * outcome is LAPACK's and the host need not look.
 */
#include "kernels/cuda/cuda.h"

#include "base/number.h"

static sluice_tile saved_copy(const struct panel *panel, sluice_tile block)
{
    return scratch_tile(panel->slot, block.type, block.rows, block.cols);
}

static struct solver_call call_for(const struct panel *panel, sluice_tile block, int64_t *kept)
{
    *kept = scratch_bytes_of(&block);
    return (struct solver_call){
        .routine = SOLVER_GETRF, .A = block, .info = &lane_of(panel->slot)->state->info};
}

static sluice_status try_solver(const struct panel *panel, sluice_tile block, struct lu_args *args)
{
    const struct device_slot *slot = panel->slot;
    const struct gpu *gpu = gpu_of(slot->device);
    int64_t kept = 0;
    struct solver_call call = call_for(panel, block, &kept);
    call.vector = args->pivots;
    args->saved = view_of(saved_copy(panel, block));

    const CUresult cleared =
        gpu->cu.MemsetD32Async(device_address(call.info), 0, 1, lane_of(slot)->stream);
    sluice_status status = gpu_check(gpu, cleared, "launching getrf");
    if (!status)
        status = queue_add(slot, (struct tile_op){.alpha = 1}, block, saved_copy(panel, block));
    if (!status)
        status = queue_solver(slot, call, kept);
    return status ? status
                  : launch(slot, INSPECT_LU, shape_over(block.rows, block.cols, false), args);
}

static sluice_status update_the_rest(const struct panel *panel, int64_t first, int64_t width,
                                     const int64_t pivots[])
{
    enum { WARP = 32 }; /* small blocks spread the columns over the whole GPU */
    const sluice_tile A = panel->A;
    const int64_t next = first + width;
    const sluice_tile L11 = tile_part(A, first, first, width, width);
    const sluice_tile L21 = tile_part(A, next, first, A.rows - next, width);
    const sluice_tile U12 = tile_part(A, first, next, width, A.cols - next);
    const sluice_tile A22 = tile_part(A, next, next, A.rows - next, A.cols - next);
    struct pivots_args args = {view_of(A), pivots, first, next};
    const struct grid_shape columns = {(unsigned)divide_up(A.cols, WARP), 1, WARP, 1};

    sluice_status status = launch(panel->slot, APPLY_PIVOTS, columns, &args);
    if (!status)
        status = queue_trsm(panel->slot, (struct tile_op){.diag = 'U', .alpha = 1}, L11, U12);
    return status
               ? status
               : queue_gemm(panel->slot, (struct tile_op){.alpha = -1, .beta = 1}, L21, U12, A22);
}

sluice_status queue_getrf(const struct device_slot *slot, sluice_tile A, int64_t pivots[])
{
    struct panel panel;
    sluice_status status = panel_plan(slot, A, call_for, &panel);
    for (int64_t first = 0; !status && first < panel.order; first += panel.width) {
        const sluice_tile block = panel_block(&panel, first);
        struct lu_args args = {.block = view_of(block),
                               .pivots = &pivots[first],
                               .state = lane_of(slot)->state,
                               .first = first};
        if (panel.by_solver)
            status = try_solver(&panel, block, &args);
        if (!status)
            status = launch(slot, FINISH_LU, panel_team(&block), &args);
        if (!status && block.cols < A.cols)
            status = update_the_rest(&panel, first, block.cols, pivots);
    }
    return status;
}
