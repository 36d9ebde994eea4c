/* test_flows LEVEL: whole programs on MPI_COMM_WORLD, checked against their serial results. */
#include "base/number.h"
#include "support/cholesky_check.h"
#include "support/random_graph.h"
#include "world.h"

#include <math.h>

static sluice_flow *create(MPI_Comm comm, const char *threads, const char *window)
{
    sluice_flow *flow = NULL;
    assert_ok(sluice_flow_create_mpi(comm, (const char *[]){threads, window, NULL}, &flow));
    return flow;
}

static int create_default(void **state)
{
    *state = create(MPI_COMM_WORLD, NULL, NULL);
    return 0;
}

static int destroy(void **state)
{
    return (int)sluice_flow_destroy(*state);
}

static void check_graphs(sluice_flow *flow, int seeds, struct graph_spec spec)
{
    for (int i = 0; i < seeds; i++, spec.seed++)
        assert_ok(random_graph_check(flow, &spec));
}

static void random_graphs_give_the_serial_result(void **state)
{
    check_graphs(*state, 3, (struct graph_spec){.seed = 1, .steps = 200, .tile = 3});
    check_graphs(*state, 1, (struct graph_spec){.seed = 10, .steps = 60, .tile = 100});
}

static void every_rank_gets_the_first_failure(void **state)
{
    check_graphs(*state, 3,
                 (struct graph_spec){.seed = 20, .steps = 150, .tile = 3, .failures = 15});
}

static void threads_and_windows_may_differ_between_ranks(void **state)
{
    (void)state;
    const int rank = rank_in(MPI_COMM_WORLD);
    sluice_flow *flow = create(MPI_COMM_WORLD, rank % 2 ? "threads=1" : "threads=3",
                               rank % 3 ? "window=7" : "window=1");
    check_graphs(flow, 1, (struct graph_spec){.seed = 30, .steps = 100, .tile = 2, .failures = 10});
    assert_ok(sluice_flow_destroy(flow));
}

static void cholesky_matches_lapack(void **state)
{
    static const struct cholesky_case cases[] = {
        /* Tiles of 200 KiB, far above the size that MPI sends eagerly. */
        {.type = SLUICE_F64, .part = SLUICE_LOWER, .n = 700, .nrhs = 2, .tile = 160},
        {.type = SLUICE_C64,
         .part = SLUICE_UPPER,
         .n = 90,
         .nrhs = 50,
         .tile = 32,
         .storage = WHOLE_ARRAY},
        {.type = SLUICE_F32,
         .part = SLUICE_LOWER,
         .n = 75,
         .nrhs = 1,
         .tile = 16,
         .storage = LOCAL_ARRAY},
        /* Ranks that own nothing. */
        {.type = SLUICE_C128, .part = SLUICE_LOWER, .n = 9, .nrhs = 1, .tile = 16},
        {.type = SLUICE_F64, .part = SLUICE_UPPER, .n = 1, .nrhs = 1, .storage = LOCAL_ARRAY},
        {.type = SLUICE_F64, .part = SLUICE_LOWER, .n = 0, .nrhs = 1},
    };
    for (int i = 0; i < COUNT_OF(cases); i++)
        assert_ok(cholesky_check(*state, &cases[i]));
}

static void a_bad_matrix_is_followed_by_a_good_one(void **state)
{
    struct cholesky_case test = {.type = SLUICE_F64,
                                 .part = SLUICE_LOWER,
                                 .n = 60,
                                 .nrhs = 1,
                                 .tile = 16,
                                 .bad_column = 20,
                                 .bad_value = -1};
    assert_ok(cholesky_check(*state, &test));
    test.bad_value = NAN;
    assert_ok(cholesky_check(*state, &test));
    test.bad_column = 0;
    assert_ok(cholesky_check(*state, &test));
}

static void the_bits_are_those_of_one_thread(void **state)
{
    uint64_t together = 0;
    uint64_t alone = 1;
    struct cholesky_case test = {.type = SLUICE_F64,
                                 .part = SLUICE_LOWER,
                                 .n = 378,
                                 .nrhs = 1,
                                 .tile = 19,
                                 .solution_hash = &together};
    assert_ok(cholesky_check(*state, &test));

    sluice_flow *flow = create(MPI_COMM_SELF, "threads=1", NULL);
    test.solution_hash = &alone;
    assert_ok(cholesky_check(flow, &test));
    assert_ok(sluice_flow_destroy(flow));
    assert_int_equal(together, alone);
}

static void one_rank_fails_the_flow_for_all(void **state)
{
    const int last = size_of(MPI_COMM_WORLD) - 1;
    if (rank_in(MPI_COMM_WORLD) == last)
        sluice_flow_fail(*state, SLUICE_EIO, "the disk of rank %d is full", last);
    assert_fails(sluice_wait(*state), SLUICE_EIO, "is full");
    assert_ranks_agree(MPI_COMM_WORLD, SLUICE_EIO);
    assert_ok(sluice_wait(*state));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_graphs_give_the_serial_result),
        cmocka_unit_test(every_rank_gets_the_first_failure),
        cmocka_unit_test(threads_and_windows_may_differ_between_ranks),
        cmocka_unit_test(cholesky_matches_lapack),
        cmocka_unit_test(a_bad_matrix_is_followed_by_a_good_one),
        cmocka_unit_test(the_bits_are_those_of_one_thread),
        cmocka_unit_test(one_rank_fails_the_flow_for_all),
    };
    start_world(argc > 1 ? argv[1] : "single");
    const int failures = cmocka_run_group_tests(tests, create_default, destroy);
    MPI_Finalize();
    return failures;
}
