/* Each allocation and call on a file fails in turn, and the next run must still find the answer. */
#include "checkpoint/place.h"
#include "faults/scenarios.h"
#include "faults/sweep.h"
#include "sim/sim.h"
#include "support/test.h"
#include "support/wrap.h"

#include <errno.h>
#include <math.h>

enum { ORDER = 6, TILE = 2 };

#define FAILS(name) (fault_strikes(IO_CALL, name) && (errno = EIO))

WRAP(int, openat, int at, const char *path, int flags, mode_t mode)
{
    return FAILS("openat") ? -1 : real_openat(at, path, flags, mode);
}

WRAP(int, renameat, int at, const char *from, int to_at, const char *to)
{
    return FAILS("renameat") ? -1 : real_renameat(at, from, to_at, to);
}

/* I + a matrix of ones, whose determinant is ORDER + 1. */
static sluice_status fill(void *context, const sluice_tile *tile)
{
    (void)context;
    for (int64_t col = 0; col < tile->cols; col++)
        for (int64_t row = 0; row < tile->rows; row++)
            ((double *)tile->data)[row + col * tile->ld] =
                1 + (tile->first_row + row == tile->first_col + col);
    return SLUICE_OK;
}

static struct outcome outcomes[MOST_RANKS];

static sluice_status factor(sluice_flow *flow, sluice_checkpoint *checkpoint,
                            sluice_factors **factors)
{
    const sluice_matrix_spec spec = {
        .type = SLUICE_F64, .rows = ORDER, .cols = ORDER, .tile_rows = TILE, .fill = fill};
    sluice_data *A = NULL;
    double logdet = 0;
    if (sluice_matrix_create(flow, &spec, &A) ||
        sluice_factor_resumably(flow, SLUICE_LU, A, 0, checkpoint, factors))
        return sluice_wait(flow);
    sluice_status status = sluice_wait(flow);
    if (!status)
        status = sluice_factors_logdet(*factors, &logdet);
    if (!status && !(fabs(logdet - log(ORDER + 1)) < 1e-14))
        return sluice_fail(WRONG, "logdet is %g", logdet);
    return status;
}

static sluice_status run_rank(sluice_flow *flow, void *stops)
{
    sluice_checkpoint *checkpoint = NULL;
    sluice_factors *factors = NULL;
    sluice_status status = sluice_checkpoint_open(flow, ".", "ones", 0, &checkpoint);
    if (*(bool *)stops)
        sluice_checkpoint_request(checkpoint, true);
    if (!status)
        status = factor(flow, checkpoint, &factors);
    outcome_keep(&outcomes[sluice_flow_rank(flow)], status);
    sluice_factors_destroy(factors);
    sluice_checkpoint_close(checkpoint, !status);
    return SLUICE_OK;
}

static sluice_status simulate(int ranks, bool stops)
{
    struct sim_machine machine = sim_machine_of(ranks, 1);
    machine.jitter = 20e-6;
    struct outcome around; /* of starting and ending the flows */
    memset(outcomes, 0, sizeof outcomes);
    outcome_keep(&around,
                 sim_run(&machine, (const char *[]){"window=64", NULL}, run_rank, &stops, NULL));
    const bool is_cut_short =
        around.status == SLUICE_ESYSTEM || strstr(around.message, "simulate ");
    const sluice_status status = is_cut_short ? SLUICE_OK : outcomes_compare(outcomes, MOST_RANKS);
    return status ? status : sluice_fail(around.status, "%s", around.message);
}

static sluice_status stop_and_resume(const void *unused)
{
    (void)unused;
    const sluice_status status = simulate(2, true);
    return status == SLUICE_ESTOPPED ? simulate(2, false) : status;
}

static sluice_status run_again(const void *unused, sluice_status outcome)
{
    (void)unused;
    struct outcome first;
    outcome_keep(&first, outcome);
    if (simulate(1, false))
        return sluice_fail(WRONG, "the next run failed: %s", sluice_error_message());
    if (place_count())
        return sluice_fail(WRONG, "files are left");
    return sluice_fail(first.status, "%s", first.message);
}

static void no_fault_spoils_the_folder(void **state)
{
    (void)state;
    for (enum fault_kind kind = ALLOCATION; kind <= IO_CALL; kind++)
        for (int lasts = 0; lasts < 2; lasts++)
            assert_true(sweep_run(&(struct sweep){"checkpoint", kind, lasts, stop_and_resume,
                                                  .review = run_again}) > 0);
}

int main(void)
{
    place_enter();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(no_fault_spoils_the_folder, sweep_end)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
