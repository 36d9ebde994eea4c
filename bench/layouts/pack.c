/* Packing on the host, against one MPI and against the hand-written loop. */
#include "layouts/world.h"
#include "support/ours.h"
#include "support/trials.h"
#include "workloads/datatype.h"

#include <stdio.h>

enum { OURS, MPI, HAND, SIDES };

#ifdef OPEN_MPI
static const double targets_against_mpi[] = {[STRIDED] = 0, [INDEXED] = 3, [TRANSPOSE] = 2};
#else
static const double targets_against_mpi[TRANSPOSE + 1] = {0};
#endif

static sluice_status step_by_mpi(const struct trial *trial)
{
    MPI_Datatype type = *(const MPI_Datatype *)trial->context;
    const int bytes = (int)trial->from->workload->packed_bytes;
    char *from = site_message(trial->from, 0), *to = site_message(trial->to, 0);
    int position = 0;
    if (trial_unpacks(trial))
        MPI_Unpack(from, bytes, &position, to, 1, type, MPI_COMM_WORLD);
    else
        MPI_Pack(from, 1, type, to, bytes, &position, MPI_COMM_WORLD);
    return SLUICE_OK;
}

static double median_of(const struct side *side)
{
    return summarize(side->figures, side->count).median;
}

static void compare_direction(const struct packing *packing, enum direction direction,
                              MPI_Datatype type, const struct options *options)
{
    struct trial trials[SIDES] = {packing_trial(packing, direction, "Sluice", step_by_sluice),
                                  packing_trial(packing, direction, NAME_OF_MPI, step_by_mpi),
                                  packing_trial(packing, direction, "by hand", step_by_hand)};
    trials[MPI].context = &type;
    struct side sides[SIDES];
    measure_trials(trials, sides, SIDES, options->size, options->pairs);

    const int faster = median_of(&sides[MPI]) > median_of(&sides[HAND]) ? MPI : HAND;
    const int slower = faster == MPI ? HAND : MPI;
    struct side best = sides[faster];
    snprintf(best.name, sizeof best.name, "%s (%s: %.2f)", trials[faster].name, trials[slower].name,
             median_of(&sides[slower]));
    trials_row(direction_names[direction], 0.95, options->judged, &sides[OURS], &best);

    const double target = targets_against_mpi[packing->array.workload->family->kind];
    if (target > 0)
        trials_row(direction_names[direction], target, options->judged, &sides[OURS], &sides[MPI]);
}

static void compare(const struct workload *workload, const struct options *options)
{
    struct packing packing;
    MPI_Datatype type = MPI_DATATYPE_NULL;
    check(packing_open(workload, NULL, 1, &packing));
    check(datatype_create(workload, &type));
    compare_direction(&packing, PACK, type, options);
    compare_direction(&packing, UNPACK, type, options);
    MPI_Type_free(&type);
    check(packing_close(&packing, SLUICE_OK));
}

int main(int argc, char **argv)
{
    const struct options options = trials_options(argc, argv);
    start_world_of_one();
    for_each_layout(&options, compare);
    table_note("pack, beside %s: %d pairs; a row gives the mean bytes of a block", NAME_OF_MPI,
               options.pairs);
    MPI_Finalize();
    return 0;
}
