/* GEMM of pinned matrices that far exceed the GPU's budget, against resident cuBLAS and cublasXt.
 */
#include "gpu/resident.h"
#include "support/our_job.h"
#include "support/ours.h"
#include "support/table.h"

#include <inttypes.h>
#include <stdio.h>

enum { FULL_SIZE = 24000, BUDGET_GIB = 4 };

struct xt {
    const struct job *job;
    cublasXtHandle_t handle;
};

/* Returns the rate, and checks nothing. */
static double multiply_by_xt(const struct xt *xt)
{
    const struct job *job = xt->job;
    const size_t n = (size_t)job->problem.n;
    const double one = 1;
    const double start = now();
    NVIDIA(cublasXtDgemm, xt->handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, job->arrays[LEFT], n,
           job->arrays[RIGHT], n, &one, job->arrays[RESULT], n);
    return routine_rate(GEMM, job->problem.n, now() - start);
}

static double run_xt(const void *context)
{
    const struct xt *xt = context;
    job_fill_arrays(xt->job, SLUICE_FULL);
    const double rate = multiply_by_xt(xt);
    job_check(xt->job, SLUICE_FULL, "cublasXt");
    return rate;
}

/* Give it its fastest block, although the largest takes about all of our budget. */
static void open_xt(struct xt *xt, struct side *side)
{
    enum { LEAST_BLOCK = 1024, LARGEST_BLOCK = 8192 };
    NVIDIA(cublasXtCreate, &xt->handle);
    NVIDIA(cublasXtDeviceSelect, xt->handle, 1, (int[]){0});
    job_fill_arrays(xt->job, SLUICE_FULL);
    double best_rate = 0;
    int best = LEAST_BLOCK;
    for (int block = LEAST_BLOCK; block <= LARGEST_BLOCK; block *= 2) {
        NVIDIA(cublasXtSetBlockDim, xt->handle, block);
        const double rate = multiply_by_xt(xt);
        if (rate > best_rate) {
            best_rate = rate;
            best = block;
        }
    }
    NVIDIA(cublasXtSetBlockDim, xt->handle, best);
    *side = (struct side){.run = run_xt, .context = xt};
    snprintf(side->name, sizeof side->name, "cublasXt, block %d", best);
}

int main(int argc, char **argv)
{
    static const struct defaults defaults = {"the order of the matrices", FULL_SIZE, 400, 3};
    struct options options = options_parse(argc, argv, &defaults);
    struct resident peer;
    resident_open(GEMM, &options, &peer);
    const bool has_xt = nvidia.cublasXtDgemm;
    struct xt xt = {.job = &peer.job};
    struct side xt_side = {0};
    if (has_xt)
        open_xt(&xt, &xt_side);
    else
        table_note("gpu gemm: cublasXt is unmeasured, as this cuBLAS lacks it");

    const int64_t budget = scaled_budget(BUDGET_GIB, options.size, FULL_SIZE);
    const struct our_job job = {.flow = gpu_flow_create(budget), .job = &peer.job};
    struct side ours = {.name = "Sluice", .run = run_in_place, .context = &job};
    measure((struct side *[]){&peer.with_copies, &ours, &xt_side}, 2 + has_xt, options.pairs);
    for (int row = 0; row < 1 + has_xt; row++)
        table_row((struct goal){"GFlop/s", HIGHER, row ? 1 : 0.9, options.judged}, &ours,
                  row ? &xt_side : &peer.alone, "gpu gemm n=%" PRId64 ", GPU %" PRId64 "M",
                  options.size, budget >> 20);
    table_note("gpu gemm: Sluice has tile %" PRId64, our_job_tile(&job, true));

    check(sluice_flow_destroy(job.flow));
    if (has_xt)
        NVIDIA(cublasXtDestroy, xt.handle);
    resident_close(&peer);
    return 0;
}
