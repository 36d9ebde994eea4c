/* Cholesky on one GPU, from host memory and back, against cuSOLVER. */
#include "gpu/xpotrf.h"
#include "support/ours.h"
#include "support/table.h"

#include <inttypes.h>
#include <stdlib.h>

/* Parts that only inform are not begun after this many seconds, to end within three minutes. */
enum { LAST_START_OF_SWEEP = 95, LAST_START_OF_PAGEABLE = 105 };
enum { FULL_SIZE = 40000, SWEEP_RUNS = 2 };

struct bench {
    struct options options;
    struct dense_problem problem;
    struct xpotrf solver;
    sluice_flow *flow;
    sluice_part peer_part;
    double start;
};

static double median_seconds(const struct bench *bench, const struct side *side)
{
    return dense_problem_rate(&bench->problem, 1) / summarize(side->figures, side->count).median;
}

static void compare_pinned(struct bench *bench, double *array)
{
    const struct factoring factoring = {bench->flow, &bench->problem, array, 0};
    struct side ours = {.name = "Sluice", .run = factor_in_place, .context = &factoring};
    struct xpotrf_run runs[COPY_NONE + 1];
    struct side peers[COUNT_OF(runs)];
    for (enum copies copies = COPY_WHOLE; copies <= COPY_NONE; copies++) {
        runs[copies] = (struct xpotrf_run){&bench->solver, array, bench->peer_part, copies};
        xpotrf_make_side(&peers[copies], &runs[copies]);
    }
    measure((struct side *[]){&peers[COPY_WHOLE], &ours, &peers[COPY_TRIANGLE], &peers[COPY_NONE]},
            4, bench->options.pairs);

    for (int i = 0; i < COUNT_OF(peers); i++) {
        const struct goal goal = {"GFlop/s", HIGHER, i == COPY_WHOLE ? 1.5 : 0,
                                  bench->options.judged};
        table_row(goal, &ours, &peers[i], "gpu cholesky n=%" PRId64 ", pinned", bench->problem.n);
    }
    table_note("gpu: Sluice %.3f s at tile %" PRId64 "; Xpotrf %.3f s with whole copies, %.3f s "
               "with triangle copies, %.3f s resident",
               median_seconds(bench, &ours), factoring_tile(&factoring),
               median_seconds(bench, &peers[COPY_WHOLE]),
               median_seconds(bench, &peers[COPY_TRIANGLE]),
               median_seconds(bench, &peers[COPY_NONE]));
}

static bool has_time_for(const struct bench *bench, const char *part, double last_start)
{
    const bool has_time = !bench->options.judged || now() - bench->start < last_start;
    if (!has_time)
        table_note("gpu: %s is left out for lack of time", part);
    return has_time;
}

static void sweep_tiles(struct bench *bench, double *array)
{
    static const int64_t tiles[] = {2048, 1024, 4096, 1536, 3072};
    const int64_t shrink = bench->problem.n < FULL_SIZE / 4 ? 16 : 1;
    for (int i = 0; i < COUNT_OF(tiles); i++) {
        if (!has_time_for(bench, "the rest of the sweep", LAST_START_OF_SWEEP))
            return;
        const struct factoring factoring = {bench->flow, &bench->problem, array, tiles[i] / shrink};
        double rates[SWEEP_RUNS];
        for (int run = 0; run < SWEEP_RUNS; run++)
            rates[run] = factor_in_place(&factoring);
        table_note("gpu: tile %4" PRId64 " reaches %.1f GFlop/s, the best of %d runs",
                   factoring.tile, summarize(rates, SWEEP_RUNS).most, SWEEP_RUNS);
    }
}

static void compare_pageable(struct bench *bench)
{
    const int64_t n = bench->problem.n;
    double *array = array_create(n * n);
    const struct factoring factoring = {bench->flow, &bench->problem, array, 0};
    const struct xpotrf_run run = {&bench->solver, array, bench->peer_part, COPY_WHOLE};
    struct side ours = {.name = "Sluice", .run = factor_in_place, .context = &factoring};
    struct side peer;
    xpotrf_make_side(&peer, &run);
    measure((struct side *[]){&ours, &peer}, 2, bench->options.pairs);
    table_row((struct goal){.unit = "GFlop/s"}, &ours, &peer,
              "gpu cholesky n=%" PRId64 ", pageable", n);
    free(array);
}

static void compare(struct bench *bench)
{
    bench->options.judged &= note_gpu("gpu cholesky");
    double *pinned = pinned_create(bench->problem.n * bench->problem.n);
    bench->peer_part = xpotrf_better_triangle(&bench->solver, pinned, bench->options.peer);
    compare_pinned(bench, pinned);
    sweep_tiles(bench, pinned);
    NVIDIA(cuMemFreeHost, pinned);
    if (has_time_for(bench, "pageable memory", LAST_START_OF_PAGEABLE))
        compare_pageable(bench);
}

/* Returns NULL, or why nothing was measured. */
static const char *run(struct bench *bench)
{
    const char *missing = nvidia_open();
    if (missing)
        return missing;
    /* The peer goes first, because a flow takes most of the memory that it finds free. */
    if (!xpotrf_open(&bench->problem, &bench->solver))
        return "the matrix does not fit in the GPU, as cuSOLVER needs; try a smaller --size";

    bench->flow = gpu_flow_create(0);
    compare(bench);
    check(sluice_flow_destroy(bench->flow));
    xpotrf_close(&bench->solver);
    return NULL;
}

int main(int argc, char **argv)
{
    static const struct defaults defaults = {"the order of the matrix", FULL_SIZE, 600, 5};
    struct bench bench = {.options = options_parse(argc, argv, &defaults), .start = now()};
    bench.problem = dense_problem_create(bench.options.size);
    const char *missing = run(&bench);
    if (missing)
        table_note("gpu: unmeasured: %s", missing);
    dense_problem_destroy(&bench.problem);
    return missing ? EXIT_UNMEASURED : 0;
}
