/* Cholesky of a pinned array far larger than the GPU's budget, against the modelled gemm rate. */
#include "paced/model.h"
#include "support/ours.h"
#include "support/table.h"

#include <inttypes.h>

enum { FULL_SIZE = 65536, TIGHT_GIB = 4, AMPLE_GIB = 72 };

struct record {
    int64_t tile;
    double seconds;
    struct cuda_double_counts before, after;
};

struct run {
    sluice_flow *flow;
    const struct problem *problem;
    double *array;
    struct record *latest;
};

/* The model computes nothing, so there is no factor to check. */
static double factor(const void *context)
{
    const struct run *run = context;
    const sluice_matrix_spec spec = {.type = SLUICE_F64,
                                     .part = SLUICE_LOWER,
                                     .rows = run->problem->n,
                                     .cols = run->problem->n,
                                     .array = run->array};
    struct record *record = run->latest;
    record->before = cuda_double_counts();
    const double start = now();
    sluice_data *A = NULL;
    check(sluice_matrix_create(run->flow, &spec, &A));
    record->tile = sluice_matrix_describe(A)->tile_rows;
    check(sluice_cholesky(run->flow, SLUICE_LOWER, A));
    sluice_data_destroy(A);
    check(sluice_wait(run->flow));
    record->seconds = now() - start;
    record->after = cuda_double_counts();
    return problem_rate(run->problem, record->seconds);
}

static double gigabytes(const struct record *record, enum engine engine)
{
    return 1e-9 * (double)(record->after.bytes[engine] - record->before.bytes[engine]);
}

static double percent_busy(const struct record *record, enum engine engine)
{
    const int64_t busy =
        record->after.busy_nanoseconds[engine] - record->before.busy_nanoseconds[engine];
    return 100 * 1e-9 * (double)busy / record->seconds;
}

static void compare(struct run run, const struct options *options, int64_t budget, double target)
{
    struct record record = {0};
    run.latest = &record;
    run.flow = gpu_flow_create(budget);
    struct side ours = {.name = "Sluice", .run = factor, .context = &run};
    measure((struct side *[]){&ours}, 1, options->pairs);
    check(sluice_flow_destroy(run.flow));

    struct side peak = {.name = "the modelled gemm rate of large tiles"};
    while (peak.count < ours.count)
        peak.figures[peak.count++] = MODEL_GFLOPS;
    table_row((struct goal){"GFlop/s", HIGHER, target, options->judged}, &ours, &peak,
              "modelled cholesky n=%" PRId64 ", GPU %" PRId64 "M", run.problem->n, budget >> 20);
    table_note("modelled cholesky, GPU %" PRId64 "M, last run: tile %" PRId64
               "; %.3f s; %.1f GB up, %.1f GB "
               "down; busy: compute %.1f%%, upload %.1f%%, download %.1f%%",
               budget >> 20, record.tile, record.seconds, gigabytes(&record, ENGINE_UPLOAD),
               gigabytes(&record, ENGINE_DOWNLOAD), percent_busy(&record, ENGINE_COMPUTE),
               percent_busy(&record, ENGINE_UPLOAD), percent_busy(&record, ENGINE_DOWNLOAD));
}

int main(int argc, char **argv)
{
    static const struct defaults defaults = {"the order of the matrix", FULL_SIZE, 4096, 5};
    const struct options options = options_parse(argc, argv, &defaults);
    struct problem problem = problem_create(options.size);
    model_open(0);
    const struct run run = {.problem = &problem, .array = pinned_create(problem.n * problem.n)};

    /* The tight run comes last, so that it is the one that a trace keeps. */
    compare(run, &options, (int64_t)AMPLE_GIB << 30, 0);
    compare(run, &options, scaled_budget(TIGHT_GIB, problem.n, FULL_SIZE), 0.85);
    table_note("modelled figures come from the paced CUDA double, at %d GFlop/s and %d GB/s each "
               "way, and not from a GPU",
               MODEL_GFLOPS, MODEL_LINK_GBS);
    NVIDIA(cuMemFreeHost, run.array);
    problem_destroy(&problem);
    return 0;
}
