/* Bytes on the network, counted in the simulator. A count never varies, so each is taken once. */
#include "count.h"
#include "support/table.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum { TILE = 64, SYMMETRIC_RANKS = 28, MOST_RANKS = 64 };

static const char *const names[ROUTINES] = {"cholesky", "lu", "gemm"};

static void check(sluice_status status)
{
    if (status)
        die("%s", sluice_error_message());
}

static struct side side_of(double bytes)
{
    return (struct side){.figures = {bytes / 1e6}, .count = 1};
}

static void compare_with_grid(struct traffic run, bool judged)
{
    int64_t bytes = 0;
    int64_t on_grid = 0;
    int rows = 0;
    check(traffic_count(run, &bytes));
    check(traffic_of_best_grid(run, &on_grid, &rows));

    const struct side ours = side_of((double)bytes);
    struct side peer = side_of((double)on_grid);
    snprintf(peer.name, sizeof peer.name, "Sluice on the best grid, %d x %d", rows,
             run.ranks / rows);
    table_row((struct goal){"MB", LOWER, TARGET_OVER_GRID, judged}, &ours, &peer,
              "sent by cholesky n=%" PRId64 ", %d ranks", run.n, run.ranks);
}

static void compare_with_bound(struct traffic run, bool judged)
{
    int64_t bytes = 0;
    check(traffic_count(run, &bytes));

    const struct side ours = side_of((double)bytes / run.ranks);
    struct side peer = side_of((double)(run.n * run.n) * sizeof(double) / sqrt(run.ranks));
    snprintf(peer.name, sizeof peer.name, "n^2 / sqrt(ranks) elements");
    table_row((struct goal){"MB", LOWER, target_of_a_rank[run.routine], judged}, &ours, &peer,
              "sent by %s n=%" PRId64 ", a rank of %d", names[run.routine], run.n, run.ranks);
}

int main(int argc, char **argv)
{
    static const struct defaults defaults = {"the order of the matrix", 4096, 1536, 1};
    const struct options options = options_parse(argc, argv, &defaults);

    compare_with_grid((struct traffic){CHOLESKY, SYMMETRIC_RANKS, options.size, TILE, 0},
                      options.judged);
    /* As many tiles, of half the size, take an eighth of the arithmetic. */
    const int64_t half = (options.size + 1) / 2;
    for (enum routine routine = CHOLESKY; routine < ROUTINES; routine++)
        for (int ranks = 4; ranks <= MOST_RANKS; ranks *= 4)
            compare_with_bound((struct traffic){routine, ranks, half, TILE / 2, 0}, options.judged);
    table_note(
        "traffic: simulated ranks; tiles of %d on %d ranks, else of %d; a rank's is the mean", TILE,
        SYMMETRIC_RANKS, TILE / 2);
    return 0;
}
