/* BENCH_ROUTINE on all cores, against threaded OpenBLAS. */
#include "support/lapack.h"
#include "support/openblas.h"
#include "support/our_job.h"
#include "support/ours.h"
#include "support/table.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

struct lapack_run {
    const struct job *job;
    sluice_part part;
    int threads;
};

/* These return the seconds of the call alone, without those for its workspace. */

static double time_dpotrf(const struct lapack_run *run, int n, int *info)
{
    const double start = now();
    dpotrf_(part_name(run->part), &n, run->job->arrays[RESULT], &n, info, 1);
    return now() - start;
}

static double time_dgetrf(const struct lapack_run *run, int n, int *info)
{
    int *pivots = allocate(n, sizeof *pivots);
    const double start = now();
    dgetrf_(&n, &n, run->job->arrays[RESULT], &n, pivots, info);
    const double seconds = now() - start;
    for (int i = 0; i < n; i++)
        run->job->pivots[i] = pivots[i];
    free(pivots);
    return seconds;
}

static double time_dgeqrf(const struct lapack_run *run, int n, int *info)
{
    double *A = run->job->arrays[RESULT], *tau = array_create(n), best_size = 0;
    dgeqrf_(&n, &n, A, &n, tau, &best_size, &(int){-1}, info);
    const int size = (int)best_size;
    double *work = array_create(size);
    const double start = now();
    dgeqrf_(&n, &n, A, &n, tau, work, &size, info);
    const double seconds = now() - start;
    free(work);
    free(tau);
    return seconds;
}

static double time_dgemm(const struct lapack_run *run, int n, int *info)
{
    double *const *arrays = run->job->arrays;
    const double one = 1, start = now();
    dgemm_("N", "N", &n, &n, &n, &one, arrays[LEFT], &n, arrays[RIGHT], &n, &one, arrays[RESULT],
           &n, 1, 1);
    *info = 0;
    return now() - start;
}

static const struct {
    const char *name;
    double (*time)(const struct lapack_run *run, int n, int *info);
    double target;
} calls[] = {
    [CHOLESKY] = {"dpotrf", time_dpotrf, 1},
    [LU] = {"dgetrf", time_dgetrf, 1},
    [QR] = {"dgeqrf", time_dgeqrf, 1.3},
    [GEMM] = {"dgemm", time_dgemm, 1},
};

static double run_lapack(const void *context)
{
    const struct lapack_run *run = context;
    const struct job *job = run->job;
    if (!openblas_use_threads(run->threads))
        die("OpenBLAS no longer takes %d threads", run->threads);
    job_fill_arrays(job, run->part);

    int info = 0;
    const double seconds = calls[job->routine].time(run, (int)job->problem.n, &info);
    if (info)
        die("%s returned info %d", calls[job->routine].name, info);
    job_check(job, run->part, calls[job->routine].name);
    return routine_rate(job->routine, job->problem.n, seconds);
}

/* `rehearsal` may be NULL. */
static void compare(sluice_flow *flow, const struct job *job, const struct job *rehearsal,
                    const struct options *options)
{
    const int threads = sluice_flow_threads(flow);
    struct lapack_run runs[MAX_PARTS][2];
    struct side peers[MAX_PARTS];
    sluice_part parts[MAX_PARTS];
    const int count = job_parts(job, parts);
    for (int i = 0; i < count; i++) {
        runs[i][0] = (struct lapack_run){job, parts[i], threads};
        runs[i][1] = (struct lapack_run){rehearsal, parts[i], threads};
        peers[i] = (struct side){
            .run = run_lapack, .context = &runs[i][0], .rehearsal = rehearsal ? &runs[i][1] : NULL};
        snprintf(peers[i].name, sizeof peers[i].name, "OpenBLAS %s%s", calls[job->routine].name,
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
    const struct goal goal = {"GFlop/s", HIGHER, calls[job->routine].target, options->judged};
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
