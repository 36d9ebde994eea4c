/* Budgets that force eviction, and that leave potrf little or no workspace. */
#include "gpu/checks.h"

#include "base/number.h"

#include <stdio.h>

enum { BUDGET_KIB = 64 /* for each GPU that the process sees */ };

static int visible_gpus;

static void matrices_larger_than_the_budget(void **state)
{
    (void)state;
    for (enum home home = PAGEABLE; home < HOME_COUNT; home++) {
        const struct cholesky_case test = {.type = SLUICE_C128,
                                           .part = home % 2 ? SLUICE_UPPER : SLUICE_LOWER,
                                           .n = 170,
                                           .nrhs = 5,
                                           .tile = 24,
                                           .storage = home ? WHOLE_ARRAY : OWN_TILES,
                                           .memory = memory_of(home)};
        assert_ok(cholesky_check(rig.flow, &test));
    }
    const int64_t fewest_gpus = max64(visible_gpus / sluice_flow_ranks(rig.flow), 1);
    assert_in_range(rig_count(SLUICE_PEAK_GPU_BYTES), 1,
                    BUDGET_KIB * KIB * visible_gpus / fewest_gpus);
}

static void random_graphs_larger_than_the_budget(void **state)
{
    (void)state;
    check_random_graphs(3, 32);
}

static void potrf_with_no_room_for_cusolver(void **state)
{
    (void)state;
    const struct cholesky_case shape = {.n = 37, .nrhs = 1, .tile = 35};
    check_every_type(rig.flow, shape);
    check_bad_pivots(rig.flow, shape, (const int[]){34, 0});
}

/* With this budget, cuSOLVER gets blocks of 32 or 64. */
static void potrf_with_room_for_a_part_of_a_tile(void **state)
{
    (void)state;
    sluice_flow *flow = NULL;
    rig_steady_state(false);
    assert_ok(sluice_flow_create((const char *const[]){"gpus=1", "gpu-memory=1M", NULL}, &flow));
    assert_int_equal(sluice_flow_gpus(flow), 1);
    rig_steady_state(true);

    const struct cholesky_case shape = {.n = 130, .nrhs = 1, .tile = 111};
    check_every_type(flow, shape);
    check_bad_pivots(flow, shape, (const int[]){32, 65, 111, 0});
    rig_steady_state(false);
    assert_ok(sluice_flow_destroy(flow));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matrices_larger_than_the_budget),
        cmocka_unit_test(random_graphs_larger_than_the_budget),
        cmocka_unit_test(potrf_with_no_room_for_cusolver),
        cmocka_unit_test(potrf_with_room_for_a_part_of_a_tile),
    };
    visible_gpus = rig_visible_gpus();

    char budget[32];
    snprintf(budget, sizeof budget, "gpu-memory=%dK", BUDGET_KIB * visible_gpus);
    rig_open((const char *const[]){budget, NULL});
    return rig_close(cmocka_run_group_tests(tests, NULL, NULL));
}
