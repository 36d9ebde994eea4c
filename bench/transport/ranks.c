/* Pipelined sweeps on ranks of one core each, against rank 0 alone. Start it with mpirun. */
#include "support/ours.h"
#include "transport/sweeper.h"

#include <inttypes.h>
#include <sluice/mpi.h>
#include <stdlib.h>
#include <time.h>

enum { SWEEPS = 5, NAP_NANOSECONDS = 5000000 };

static double run_together(const void *sweeper)
{
    MPI_Barrier(MPI_COMM_WORLD);
    double rate = sweeper_rate(sweeper);
    MPI_Allreduce(MPI_IN_PLACE, &rate, 1, MPI_DOUBLE, MPI_MIN, MPI_COMM_WORLD);
    return rate;
}

/* Only rank 0 has a sweeper. The others nap, since to spin in MPI might slow its core. */
static double run_on_first(const void *sweeper)
{
    double rate = sweeper ? sweeper_rate(sweeper) : 0;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibcast(&rate, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD, &request);
    for (int is_done = 0; !is_done;) {
        nanosleep(&(struct timespec){.tv_nsec = NAP_NANOSECONDS}, NULL);
        MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
    }
    return rate;
}

int main(int argc, char **argv)
{
    static const struct defaults defaults = {"the cells along a side", 64, 12, 9};
    const struct options options = options_parse(argc, argv, &defaults);
    MPI_Init(&argc, &argv);

    const char *const settings[] = {"threads=1", "gpus=0", NULL};
    sluice_flow *flow = NULL;
    check(sluice_flow_create_mpi(MPI_COMM_WORLD, settings, &flow));
    const int ranks = sluice_flow_ranks(flow);
    struct sweeper *all = sweeper_create(flow, shield_fixed(options.size), SWEEPS), *first = NULL;
    trace_no_later_flow();
    if (sluice_flow_rank(flow) == 0) {
        check(sluice_flow_create(settings, &flow));
        first = sweeper_create(flow, shield_fixed(options.size), SWEEPS);
    }

    struct side together = {.name = "Sluice on all ranks", run_together, all};
    struct side alone = {.name = "Sluice on one rank", run_on_first, first};
    measure((struct side *[]){&together, &alone}, 2, options.pairs);

    double *flux = flux_read(all->flow, all->problem, all->solver);
    if (first) {
        double *expected = flux_read(first->flow, first->problem, first->solver);
        flux_must_agree(all->problem, flux, expected, ROUNDING, together.name);
        free(expected);
        table_row((struct goal){RATE_UNIT, HIGHER, 1.8, options.judged && ranks == 2}, &together,
                  &alone, "sweep n=%" PRId64 ", %d ranks", options.size, ranks);
        sweeper_note(all, "sweep_ranks");
        sweeper_destroy(first);
    }
    free(flux);
    sweeper_destroy(all);
    MPI_Finalize();
    return 0;
}
