#include "kernels/householder.h"

#include "base/number.h"

const struct engine *panel_engine_of(sluice_task *task)
{
    return engine_of(task) == &cpu_engine ? &cpu_panel_engine : engine_of(task);
}

/* V's triangle and the rectangle below it, and the rows of C beside each. */
struct parts {
    sluice_tile V1, V2, C1, C2, W;
};

static struct parts parts_of(const struct reflection *r)
{
    const int64_t order = min64(r->V.rows, r->V.cols);
    const int64_t below = r->V.rows - order;
    return (struct parts){.V1 = tile_part(r->V, 0, 0, order, order),
                          .V2 = tile_part(r->V, order, 0, below, order),
                          .C1 = tile_part(r->C, 0, 0, order, r->C.cols),
                          .C2 = tile_part(r->C, order, 0, below, r->C.cols),
                          .W = tile_part(r->W, 0, 0, order, r->C.cols)};
}

sluice_status reflection_project(const struct reflection *reflection)
{
    const struct engine *engine = reflection->engine;
    sluice_task *task = reflection->task;
    const struct parts p = parts_of(reflection);
    const struct tile_op copy = {.alpha = 1};
    const struct tile_op product = {.trans_a = 'C', .diag = 'U', .alpha = 1, .beta = 1};

    sluice_status status = engine->add(task, &copy, (sluice_tile[]){p.C1, p.W});
    if (!status)
        status = engine->trmm(task, &product, (sluice_tile[]){p.V1, p.W});
    if (!status)
        status = engine->gemm(task, &product, (sluice_tile[]){p.V2, p.C2, p.W});
    return status;
}

sluice_status reflection_subtract(const struct reflection *reflection)
{
    const struct engine *engine = reflection->engine;
    sluice_task *task = reflection->task;
    const struct parts p = parts_of(reflection);
    const struct tile_op subtract = {.alpha = -1, .beta = 1};
    const struct tile_op product = {.diag = 'U', .alpha = 1};

    sluice_status status = engine->gemm(task, &subtract, (sluice_tile[]){p.V2, p.W, p.C2});
    if (!status)
        status = engine->trmm(task, &product, (sluice_tile[]){p.V1, p.W});
    if (!status)
        status = engine->add(task, &subtract, (sluice_tile[]){p.W, p.C1});
    return status;
}

sluice_status reflection_apply(const struct reflection *reflection, sluice_tile T, char trans)
{
    const struct tile_op product = {.uplo = 'U', .trans_a = trans, .alpha = 1};
    sluice_status status = reflection_project(reflection);
    if (!status)
        status = reflection->engine->trmm(reflection->task, &product,
                                          (sluice_tile[]){T, parts_of(reflection).W});
    return status ? status : reflection_subtract(reflection);
}
