/* The targets for bytes on the network, which hold at any size since they are counts. */
#include "support/test.h"
#include "traffic/count.h"

#include <math.h>

static void cholesky_sends_less_than_on_the_best_grid(void **state)
{
    (void)state;
    const struct traffic run = {.routine = CHOLESKY, .ranks = 28, .n = 128, .tile = 2};
    int64_t bytes = 0;
    int64_t on_grid = 0;
    int grid_rows = 0;
    assert_ok(traffic_count(run, &bytes));
    assert_ok(traffic_of_best_grid(run, &on_grid, &grid_rows));
    assert_true(grid_rows == 4 || grid_rows == 7);
    assert_in_range(bytes, on_grid / 2, (int64_t)(TARGET_OVER_GRID * (double)on_grid));
}

static void a_rank_sends_less_as_ranks_are_added(void **state)
{
    (void)state;
    for (enum routine routine = CHOLESKY; routine < ROUTINES; routine++) {
        for (int ranks = 4; ranks <= 64; ranks *= 4) {
            const struct traffic run = {.routine = routine, .ranks = ranks, .n = 512, .tile = 16};
            int64_t bytes = 0;
            assert_ok(traffic_count(run, &bytes));
            const double ratio = (double)bytes / 8 / sqrt(ranks) / (double)(run.n * run.n);
            require(ratio > target_of_a_rank[routine] / 4 && ratio <= target_of_a_rank[routine],
                    "routine %d on %d ranks sends %g n^2 / sqrt(ranks)", routine, ranks, ratio);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cholesky_sends_less_than_on_the_best_grid),
        cmocka_unit_test(a_rank_sends_less_as_ranks_are_added),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
