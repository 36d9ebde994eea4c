/* 26 messages through the shim, against the MPI beneath it. Start it by mpirun and `sluice run`. */
#include "layouts/beneath.h"
#include "support/ours.h"
#include "support/trials.h"
#include "workloads/exchange.h"

#ifdef OPEN_MPI
static const double indexed_target = 1.5;
#else
static const double indexed_target = 0.95;
#endif

static struct mpi_calls real_mpi;

static sluice_status step_beneath(const struct trial *trial)
{
    exchange_typed(&real_mpi, trial->context);
    return SLUICE_OK;
}

static void compare(const struct workload *workload, const struct options *options)
{
    if (!workload_suits_exchange(workload))
        return;
    struct exchange exchange;
    check(exchange_open(workload, NULL, &exchange));
    struct trial trials[] = {exchange_trial(&exchange, "the shim", step_by_mpi),
                             exchange_trial(&exchange, NAME_OF_MPI " alone", step_beneath)};
    struct side sides[2];
    measure_trials(trials, sides, 2, options->size, options->pairs);
    trials_row("shim halo", workload->family->kind == INDEXED ? indexed_target : 0.95,
               options->judged, &sides[0], &sides[1]);
    exchange_close(&exchange);
}

int main(int argc, char **argv)
{
    static const struct defaults defaults = {"the microseconds of a run", 3000, 100, 9};
    struct options options = options_parse(argc, argv, &defaults);
    real_mpi = (struct mpi_calls){REAL(Irecv), REAL(Isend), REAL(Waitall)};
    int ranks = 0;
    MPI_Init(NULL, NULL);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    options.judged &= ranks == 2;
    for_each_layout(&options, compare);
    MPI_Finalize();
    return 0;
}
