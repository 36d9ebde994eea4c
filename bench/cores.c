/* BENCH_ROUTINE on all cores, against threaded OpenBLAS. */
#include "support/lapack_job.h"
#include "support/openblas.h"
#include "support/our_job.h"
#include "support/ours.h"
#include "support/table.h"

#include <inttypes.h>
#include <stdio.h>

static const double targets[] = {[CHOLESKY] = 1, [LU] = 1, [QR] = 1.3, [GEMM] = 1};

struct threaded_run {
    struct lapack_run call;
    int threads;
};

static double run_lapack(const void *context)
{
    const struct threaded_run *run = context;
    if (!openblas_use_threads(run->threads))
        die("OpenBLAS no longer takes %d threads", run->threads);
    return lapack_rate(&run->call);
}

/* `rehearsal` may be NULL. */
static void compare(sluice_flow *flow, const struct job *job, const struct job *rehearsal,
                    const struct options *options)
{
    const int threads = sluice_flow_threads(flow);
    struct threaded_run runs[MAX_PARTS][2];
    struct side peers[MAX_PARTS];
    sluice_part parts[MAX_PARTS];
    const int count = job_parts(job, parts);
    for (int i = 0; i < count; i++) {
        runs[i][0] = (struct threaded_run){{job, parts[i], NULL}, threads};
        runs[i][1] = (struct threaded_run){{rehearsal, parts[i], NULL}, threads};
        peers[i] = (struct side){
            .run = run_lapack, .context = &runs[i][0], .rehearsal = rehearsal ? &runs[i][1] : NULL};
        snprintf(peers[i].name, sizeof peers[i].name, "OpenBLAS %s%s", lapack_name(job->routine),
                 part_suffix(parts[i]));
    }
    struct side *peer = best_side(peers, count, HIGHER, options->peer);

    const struct our_job ours = {flow, job, 0}, small = {flow, rehearsal, 0};
    struct side tiles = {.name = "Sluice",
                         .run = run_on_tiles,
                         .context = &ours,
                         .rehearsal = rehearsal ? &small : NULL};
    struct side in_place = tiles;
    in_place.run = run_in_place;
    measure((struct side *[]){&tiles, peer, &in_place}, 3, options->pairs);

    const char *name = routines[job->routine].name;
    const struct goal goal = {"GFlop/s", HIGHER, targets[job->routine], options->judged};
    table_row(goal, &tiles, peer, "%s n=%" PRId64 ", own tiles", name, options->size);
    table_row(goal, &in_place, peer, "%s n=%" PRId64 ", in place", name, options->size);
    table_note("%s: %d pairs; %d threads; tile %" PRId64 ", in place %" PRId64 "; %s", BENCH_NAME,
               options->pairs, threads, our_job_tile(&ours, false), our_job_tile(&ours, true),
               openblas_description());
}

int main(int argc, char **argv)
{
    const struct routine *routine = &routines[BENCH_ROUTINE];
    const struct options options = job_options(BENCH_ROUTINE, argc, argv);
    sluice_flow *flow = cpu_flow_create();
    const bool has_peer = openblas_runs_threads(BENCH_NAME, sluice_flow_threads(flow));
    if (has_peer) {
        struct job job = job_create(BENCH_ROUTINE, options.size, routine->operands);
        struct job small =
            job_create(BENCH_ROUTINE, rehearsal_order(options.size), routine->operands);
        compare(flow, &job, routine->is_long ? &small : NULL, &options);
        job_destroy(&small);
        job_destroy(&job);
    }
    check(sluice_flow_destroy(flow));
    return has_peer ? 0 : EXIT_UNMEASURED;
}
