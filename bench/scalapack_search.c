#include "scalapack_search.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static const int blocks[] = {32, 64, 128, 192, 256, 384};

struct candidate {
    struct scalapack_run full, rehearsal;
};

double slowest_rank(double rate)
{
    MPI_Allreduce(MPI_IN_PLACE, &rate, 1, MPI_DOUBLE, MPI_MIN, MPI_COMM_WORLD);
    return rate;
}

static double run_scalapack(const void *run)
{
    return slowest_rank(scalapack_rate(run));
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

struct scalapack_search scalapack_search(const struct job *job, const struct job *rehearsal,
                                         const char *filter)
{
    int ranks = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const int most = MAX_PARTS * COUNT_OF(blocks) * ranks;
    struct scalapack_search search = {.peers = allocate(most, sizeof *search.peers),
                                      .candidates = allocate(most, sizeof *search.candidates)};
    const int count = list_peers(job, rehearsal, ranks, search.candidates, search.peers);
    search.best = best_side(search.peers, count, HIGHER, filter);
    return search;
}

void scalapack_search_free(struct scalapack_search *search)
{
    free(search->peers);
    free(search->candidates);
}
