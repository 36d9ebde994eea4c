#include "gpu.h"

enum { THREADS = 128 };
enum kernel { EMIT, INFLOW, WAVEFRONT, INTEGRATE, LEAK, COMBINE, TALLY, PRODUCTS, MERGE, KERNELS };

sluice_status gpu_load_kernels(sluice_flow *flow, sluice_module **out)
{
    static const char *const names[KERNELS + 1] = {
        [EMIT] = "transport_emit",           [INFLOW] = "transport_inflow",
        [WAVEFRONT] = "transport_wavefront", [INTEGRATE] = "transport_integrate",
        [LEAK] = "transport_leak",           [COMBINE] = "transport_combine",
        [TALLY] = "transport_tally",         [PRODUCTS] = "transport_products",
        [MERGE] = "transport_merge"};
    extern const char transport_kernels_cubins[];
    extern const char transport_kernels_ptx[];
    return sluice_module_load(flow, transport_kernels_cubins, transport_kernels_ptx, names, out);
}

static sluice_status launch(sluice_task *task, const sluice_module *module, enum kernel kernel,
                            int64_t threads, const void *argument)
{
    return sluice_task_launch(task, module, kernel, (threads + THREADS - 1) / THREADS, THREADS,
                              argument);
}

sluice_status gpu_emit(sluice_task *task, const struct emit *emit)
{
    const struct block *block = &emit->block;
    return launch(task, block->module, EMIT, block_fluxes(block) + block_faces(block), emit);
}

sluice_status gpu_sweep(sluice_task *task, const struct sweep *sweep)
{
    const struct block *block = &sweep->block;
    const int64_t lanes = (int64_t)sweep->slots * LANES;
    const int64_t rows = (int64_t)bricks_along(block, 1) * bricks_along(block, 2);
    int64_t largest_face = 0;
    bool leaks = false;
    for (int axis = 0; axis < SPACE; axis++) {
        if (block_face(block, axis) > largest_face)
            largest_face = block_face(block, axis);
        leaks |= sweep->leaks[axis];
    }

    sluice_status status = launch(task, block->module, INFLOW, largest_face * lanes, sweep);
    for (struct sweep front = *sweep; !status && front.diagonal < brick_diagonals(block);
         front.diagonal++)
        status = launch(task, block->module, WAVEFRONT, rows * lanes, &front);
    if (!status)
        status =
            launch(task, block->module, INTEGRATE, block_cells(block) * sweep_groups(sweep), sweep);
    return status || !leaks ? status : launch(task, block->module, LEAK, largest_face, sweep);
}

sluice_status gpu_combine(sluice_task *task, const struct combine *combine)
{
    return launch(task, combine->module, COMBINE, combine->length, combine);
}

sluice_status gpu_tally(sluice_task *task, const struct tally *tally)
{
    const sluice_module *module = tally->block.module;
    const sluice_status status = launch(task, module, TALLY, tally->summing.parts, tally);
    return status ? status : launch(task, module, MERGE, SUM_COUNT, &tally->summing);
}

sluice_status gpu_products(sluice_task *task, const struct products *products)
{
    const struct summing *summing = &products->summing;
    const sluice_status status = launch(task, products->module, PRODUCTS,
                                        (int64_t)summing->count * summing->parts, products);
    return status ? status : launch(task, products->module, MERGE, summing->count, summing);
}
