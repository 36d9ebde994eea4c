/* BENCH_ROUTINE on all cores, against the fastest threaded LAPACK. */
#include "support/fma_peak.h"
#include "support/lapack_job.h"
#include "support/our_job.h"
#include "support/ours.h"
#include "support/table.h"

#include <inttypes.h>
#include <stdio.h>

static const struct {
    double small, large;
} targets[] = {[CHOLESKY] = {1.3, 1.2}, [LU] = {1.25, 1.2}, [QR] = {1.3, 1.25}, [GEMM] = {1, 1.08}};

static const double SHARE_OF_GEMM = 0.95;

struct contest {
    sluice_flow *flow;
    int threads, library_count;
    struct library libraries[MAX_LIBRARIES];
    struct options options;
};

struct threaded_run {
    struct lapack_run call;
    int threads;
};

static double run_lapack(const void *context)
{
    const struct threaded_run *run = context;
    library_use_threads(run->call.library, run->threads);
    return lapack_rate(&run->call);
}

struct candidates {
    struct threaded_run runs[MAX_LIBRARIES * MAX_PARTS][2];
    struct side sides[MAX_LIBRARIES * MAX_PARTS];
};

static struct side *fastest_peer(const struct contest *contest, const struct job *job,
                                 const struct job *rehearsal, struct candidates *room)
{
    sluice_part parts[MAX_PARTS];
    const int count = job_parts(job, parts) * contest->library_count;
    for (int i = 0; i < count; i++) {
        const struct library *library = &contest->libraries[i % contest->library_count];
        const sluice_part part = parts[i / contest->library_count];
        struct threaded_run *runs = room->runs[i];
        runs[0] = (struct threaded_run){{job, part, NULL, library}, contest->threads};
        runs[1] = (struct threaded_run){{rehearsal, part, NULL, library}, contest->threads};
        struct side *side = &room->sides[i];
        *side = (struct side){
            .run = run_lapack, .context = &runs[0], .rehearsal = rehearsal ? &runs[1] : NULL};
        snprintf(side->name, sizeof side->name, "%s %s%s", library->name, lapack_name(job->routine),
                 part_suffix(part));
    }
    return best_side(room->sides, count, HIGHER, contest->options.peer);
}

static void compare(const struct contest *contest, int64_t n, int pairs, double target)
{
    const struct routine *routine = &routines[BENCH_ROUTINE];
    struct job job = job_create(BENCH_ROUTINE, n, routine->operands);
    struct job small = job_create(BENCH_ROUTINE, rehearsal_order(n), routine->operands);
    const struct job *rehearsal = routine->is_long && small.problem.n < n ? &small : NULL;
    struct candidates room;
    struct side *peer = fastest_peer(contest, &job, rehearsal, &room);

    const struct our_job ours = {contest->flow, &job, 0}, rehearsed = {contest->flow, rehearsal, 0};
    struct side tiles = {.name = "Sluice",
                         .run = run_on_tiles,
                         .context = &ours,
                         .rehearsal = rehearsal ? &rehearsed : NULL};
    struct side in_place = tiles;
    in_place.run = run_in_place;
    struct side peak = {"the cores' FMA peak", run_fma_peak, .context = &contest->threads};
    const bool has_ceiling = job.routine == CHOLESKY && n > SMALL_ORDER;
    struct job product = job_create(GEMM, n, has_ceiling);
    struct side ceiling = {"Sluice's own GEMM", run_on_tiles,
                           .context = &(struct our_job){contest->flow, &product, 0}};
    measure((struct side *[]){&ceiling, &tiles, peer, &in_place, &peak} + !has_ceiling,
            4 + has_ceiling, pairs);

    const struct goal goal = {"GFlop/s", HIGHER, target, contest->options.judged};
    table_row(goal, &tiles, peer, "%s n=%" PRId64 ", own tiles", routine->name, n);
    table_row(goal, &in_place, peer, "%s n=%" PRId64 ", in place", routine->name, n);
    table_row((struct goal){"GFlop/s", .better = HIGHER}, &tiles, &peak,
              "%s n=%" PRId64 ", share of peak", routine->name, n);
    if (has_ceiling)
        table_row((struct goal){"GFlop/s", HIGHER, SHARE_OF_GEMM, goal.judged}, &tiles, &ceiling,
                  "%s n=%" PRId64 ", share of GEMM", routine->name, n);
    table_note("%s n=%" PRId64 ": %d pairs; %d threads; tile %" PRId64 ", in place %" PRId64,
               BENCH_NAME, n, pairs, contest->threads, our_job_tile(&ours, false),
               our_job_tile(&ours, true));
    job_destroy(&product);
    job_destroy(&small);
    job_destroy(&job);
}

int main(int argc, char **argv)
{
    struct contest contest = {.options = job_options(BENCH_ROUTINE, argc, argv)};
    contest.flow = cpu_flow_create();
    contest.threads = sluice_flow_threads(contest.flow);
    contest.library_count = libraries_open(BENCH_NAME, contest.threads, contest.libraries);
    if (contest.library_count) {
        if (contest.options.judged)
            compare(&contest, SMALL_ORDER, SMALL_PAIRS, targets[BENCH_ROUTINE].small);
        compare(&contest, contest.options.size, contest.options.pairs,
                targets[BENCH_ROUTINE].large);
    }
    check(sluice_flow_destroy(contest.flow));
    return contest.library_count ? 0 : EXIT_UNMEASURED;
}
