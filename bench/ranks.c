/* BENCH_ROUTINE on ranks of one core each, against ScaLAPACK. Start it with mpirun. */
#include "scalapack.h"
#include "support/openblas.h"
#include "support/our_job.h"
#include "support/ours.h"
#include "support/table.h"

#include <inttypes.h>
#include <sluice/mpi.h>
#include <stdio.h>
#include <stdlib.h>

static const int blocks[] = {32, 64, 128, 192, 256, 384};

struct candidate {
    struct scalapack_run full, rehearsal;
};

/* It also gives all ranks the same figures, and so the same winner of the search. */
static double slowest_rank(double rate)
{
    MPI_Allreduce(MPI_IN_PLACE, &rate, 1, MPI_DOUBLE, MPI_MIN, MPI_COMM_WORLD);
    return rate;
}

static double run_scalapack(const void *run)
{
    return slowest_rank(scalapack_rate(run));
}

static double run_sluice(const void *our_job)
{
    return slowest_rank(run_on_tiles(our_job));
}

/* List every block size, grid and triangle, and return their number. */
static int list_peers(const struct job *job, const struct job *rehearsal, int ranks,
                      struct candidate candidates[], struct side peers[])
{
    sluice_part parts[MAX_PARTS];
    const int part_count = job_parts(job, parts);
    int count = 0;
    for (int rows = 1; rows <= ranks; rows++) {
        for (int k = 0; ranks % rows == 0 && k < part_count * COUNT_OF(blocks); k++, count++) {
            const struct scalapack_run run = {job, blocks[k / part_count], rows, ranks / rows,
                                              .part = parts[k % part_count]};
            struct candidate *candidate = &candidates[count];
            *candidate = (struct candidate){run, run};
            candidate->rehearsal.job = rehearsal;
            peers[count] = (struct side){.run = run_scalapack,
                                         .context = &candidate->full,
                                         .rehearsal = rehearsal ? &candidate->rehearsal : NULL};
            snprintf(peers[count].name, sizeof peers[count].name, "%s, grid %dx%d%s, block %d",
                     scalapack_name(job->routine), run.grid_rows, run.grid_cols,
                     part_suffix(run.part), run.block);
        }
    }
    return count;
}

/* `rehearsal` may be NULL. */
static void compare(sluice_flow *flow, const struct job *job, const struct job *rehearsal,
                    const struct options *options, double target)
{
    const int ranks = sluice_flow_ranks(flow);
    const int most = MAX_PARTS * COUNT_OF(blocks) * ranks;
    struct candidate *candidates = allocate(most, sizeof *candidates);
    struct side *peers = allocate(most, sizeof *peers);
    const int count = list_peers(job, rehearsal, ranks, candidates, peers);
    struct side *peer = best_side(peers, count, HIGHER, options->peer);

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
                  options->size, ranks);
        table_note("%s: %d pairs; one thread a rank; tile %" PRId64, BENCH_NAME, options->pairs,
                   tile);
    }
    free(peers);
    free(candidates);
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
