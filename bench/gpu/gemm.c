/* GEMM of pinned matrices that exceed a GPU's budget or memory, against resident cuBLAS and
 * cublasXt.
 */
#include "gpu/resident.h"
#include "support/our_job.h"
#include "support/ours.h"
#include "support/table.h"

#include <inttypes.h>
#include <math.h>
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

static void print_rows(const struct side *ours, const struct side peers[], int count, bool judged,
                       const char *kind, int64_t n)
{
    for (int i = 0; i < count; i++)
        table_row((struct goal){"GFlop/s", HIGHER, i ? 1 : 0.9, judged}, ours, &peers[i],
                  "gpu gemm %s n=%" PRId64 ", pinned", kind, n);
}

/* One run of each, as they are long. `peers` are the resident one, whose median counts, and Xt. */
static void compare_oversized(const struct options *options, struct xt *xt, struct side peers[2])
{
    int64_t budget = 0;
    const double bytes = oversized_bytes(options->size, FULL_SIZE, &budget);
    if (!host_can_hold("gpu gemm: a product larger than the GPU's memory", bytes))
        return;
    const int64_t n = (int64_t)sqrt(bytes / MAX_OPERANDS / sizeof(double));
    struct job job = job_create(GEMM, n, 0);
    job_pin_arrays(&job);
    peers[0].figures[0] = summarize(peers[0].figures, peers[0].count).median;
    peers[0].count = peers[1].count = 1;

    const struct our_job our_job = {.flow = gpu_flow_create(budget), .job = &job};
    const struct side ours = {.figures = {run_in_place(&our_job)}, .count = 1};
    check(sluice_flow_destroy(our_job.flow));
    if (xt->handle)
        peers[1].figures[0] = run_xt(&(struct xt){&job, xt->handle});
    print_rows(&ours, peers, xt->handle ? 2 : 1, options->judged, "oversize", n);
    pinned_job_destroy(&job);
}

int main(int argc, char **argv)
{
    static const struct defaults defaults = {"the order of the matrices", FULL_SIZE, 400, 3};
    struct options options = options_parse(argc, argv, &defaults);
    struct resident resident;
    resident_open(GEMM, &options, &resident);
    struct xt xt = {.job = &resident.job};
    struct side peers[2] = {0};
    if (nvidia.cublasXtDgemm)
        open_xt(&xt, &peers[1]);
    else
        table_note("gpu gemm: cublasXt is unmeasured, as this cuBLAS lacks it");
    const int peer_count = xt.handle ? 2 : 1;

    const int64_t budget = scaled_budget(BUDGET_GIB, options.size, FULL_SIZE);
    const struct our_job job = {.flow = gpu_flow_create(budget), .job = &resident.job};
    struct side ours = {.name = "Sluice", .run = run_in_place, .context = &job};
    measure((struct side *[]){&resident.with_copies, &ours, &peers[1]}, 1 + peer_count,
            options.pairs);
    peers[0] = resident.alone;
    print_rows(&ours, peers, peer_count, options.judged, "budget", options.size);
    table_note("gpu gemm: in %" PRId64 " MiB, Sluice has tile %" PRId64, budget >> 20,
               our_job_tile(&job, true));
    check(sluice_flow_destroy(job.flow));
    resident_close(&resident);

    compare_oversized(&options, &xt, peers);
    if (xt.handle)
        NVIDIA(cublasXtDestroy, xt.handle);
    return 0;
}
