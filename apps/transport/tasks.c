#include "tasks.h"

#include "cpu.h"
#include "gpu.h"

#include <stddef.h>
#include <string.h>

void job_point(struct job *job, const void *field, int64_t doubles)
{
    struct work *work = &job->work;
    work->pointers[work->pointer_count++] = (struct pointer){
        (int16_t)((const char *)field - (char *)work), (int16_t)(job->tile_count - 1), doubles};
}

void job_add(struct job *job, sluice_arg tile, const void *field, int64_t doubles)
{
    job->args[job->tile_count++] = tile;
    job_point(job, field, doubles);
}

static struct work bound(const sluice_tile tiles[], const void *value)
{
    struct work work = *(const struct work *)value;
    for (const struct pointer *at = work.pointers; at < work.pointers + work.pointer_count; at++) {
        const double *address = (const double *)tiles[at->tile].data + at->doubles;
        memcpy((char *)&work + at->field, &address, sizeof address);
    }
    return work;
}

static sluice_status on_core(sluice_task *task, const sluice_tile tiles[], const void *value)
{
    (void)task;
    const struct work work = bound(tiles, value);
    if (work.kind == WORK_EMIT)
        cpu_emit(&work.emit);
    else if (work.kind == WORK_SWEEP)
        cpu_sweep(&work.sweep);
    else if (work.kind == WORK_COMBINE)
        cpu_combine(&work.combine);
    else if (work.kind == WORK_TALLY)
        cpu_tally(&work.tally);
    else
        cpu_products(&work.products);
    return SLUICE_OK;
}

static sluice_status on_gpu(sluice_task *task, const sluice_tile tiles[], const void *value)
{
    const struct work work = bound(tiles, value);
    if (work.kind == WORK_EMIT)
        return gpu_emit(task, &work.emit);
    if (work.kind == WORK_SWEEP)
        return gpu_sweep(task, &work.sweep);
    if (work.kind == WORK_COMBINE)
        return gpu_combine(task, &work.combine);
    if (work.kind == WORK_TALLY)
        return gpu_tally(task, &work.tally);
    return gpu_products(task, &work.products);
}

void job_submit(struct job *job, sluice_flow *flow, sluice_arg site, double flops)
{
    static const sluice_kernel kernels[] = {
        [WORK_EMIT] = {.name = "emit", .cpu = on_core, .cuda = on_gpu},
        [WORK_SWEEP] = {.name = "sweep", .cpu = on_core, .cuda = on_gpu},
        [WORK_COMBINE] = {.name = "combine", .cpu = on_core, .cuda = on_gpu},
        [WORK_TALLY] = {.name = "tally", .cpu = on_core, .cuda = on_gpu},
        [WORK_PRODUCTS] = {.name = "products", .cpu = on_core, .cuda = on_gpu}};
    job->args[job->tile_count] = site;
    job->args[job->tile_count + 1] = SLUICE_VALUE(job->work);
    job->args[job->tile_count + 2] = SLUICE_COST(flops);
    sluice_submit_args(flow, &kernels[job->work.kind], job->args, job->tile_count + 3);
}

static sluice_status merge_on_core(sluice_task *task, const sluice_tile tiles[], const void *value)
{
    (void)task, (void)value;
    double *sums = tiles[0].data;
    for (int sum = 0; sum < tiles[0].rows; sum++)
        sums[sum] = merged(sum, sums[sum], ((const double *)tiles[1].data)[sum]);
    return SLUICE_OK;
}

const sluice_kernel merge_sums = {.name = "merge sums", .cpu = merge_on_core};
