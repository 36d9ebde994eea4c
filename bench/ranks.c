/* BENCH_ROUTINE on ranks of one core each, against ScaLAPACK. Start it with mpirun. */
#include "scalapack_search.h"
#include "support/openblas.h"
#include "support/our_job.h"
#include "support/ours.h"
#include "support/table.h"

#include <inttypes.h>
#include <sluice/mpi.h>

static double run_sluice(const void *our_job)
{
    return slowest_rank(run_on_tiles(our_job));
}

/* `rehearsal` may be NULL. */
static void compare(sluice_flow *flow, const struct job *job, const struct job *rehearsal,
                    const struct options *options, double target)
{
    const int ranks = sluice_flow_ranks(flow);
    struct scalapack_search search = scalapack_search(job, rehearsal, options->peer);
    struct side *peer = search.best;

    const struct our_job full = {flow, job, 0}, small = {flow, rehearsal, 0};
    struct side ours = {.name = "Sluice",
                        .run = run_sluice,
                        .context = &full,
                        .rehearsal = rehearsal ? &small : NULL};
    measure((struct side *[]){&ours, peer}, 2, options->pairs);

    const int64_t tile = our_job_tile(&full, false);
    if (sluice_flow_rank(flow) == 0) {
        const struct goal goal = {"GFlop/s", HIGHER, target, options->judged && ranks == 2};
        table_row(goal, &ours, peer, "%s n=%" PRId64 ", %d ranks", routines[job->routine].name,
                  job->problem.n, ranks);
        table_note("%s: %d pairs; one thread a rank; tile %" PRId64, BENCH_NAME, options->pairs,
                   tile);
    }
    scalapack_search_free(&search);
}

static void compare_at(sluice_flow *flow, const struct options *options, double target)
{
    struct job job = job_create(BENCH_ROUTINE, options->size, 1);
    struct job small = job_create(BENCH_ROUTINE, rehearsal_order(options->size), 1);
    const bool rehearses = routines[BENCH_ROUTINE].is_long && small.problem.n < options->size;
    compare(flow, &job, rehearses ? &small : NULL, options, target);
    job_destroy(&small);
    job_destroy(&job);
}

int main(int argc, char **argv)
{
    const struct options options = job_options(BENCH_ROUTINE, argc, argv);
    MPI_Init(&argc, &argv); /* MPI_THREAD_SINGLE, the level that suits ScaLAPACK best */
    openblas_use_threads(1);

    sluice_flow *flow = NULL;
    const char *const settings[] = {"threads=1", "gpus=0", NULL};
    check(sluice_flow_create_mpi(MPI_COMM_WORLD, settings, &flow));
    struct options small = options;
    small.size = SMALL_ORDER;
    small.pairs = SMALL_PAIRS;
    if (options.judged)
        compare_at(flow, &small, 1.3);
    compare_at(flow, &options, 1.25);
    check(sluice_flow_destroy(flow));
    MPI_Finalize();
    return 0;
}
