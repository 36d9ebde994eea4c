/* test_communicators LEVEL: flows inside a program that uses MPI itself, on 2 ranks or more. */
#include "world.h"

static sluice_status add_left(sluice_task *task, const sluice_tile tiles[], const void *value)
{
    (void)task, (void)value;
    *(int64_t *)tiles[1].data = *(const int64_t *)tiles[0].data + tiles[1].first_row;
    return SLUICE_OK;
}

/* A running sum that hops from rank to rank. */
static sluice_data *submit_sum(sluice_flow *flow, int64_t count)
{
    static const sluice_kernel kernel = {.name = "add_left", .cpu = add_left};
    const sluice_matrix_spec spec = {.type = SLUICE_I64,
                                     .rows = count + 1,
                                     .cols = 1,
                                     .tile_rows = 1,
                                     .grid_rows = sluice_flow_ranks(flow),
                                     .grid_cols = 1};
    sluice_data *sums = NULL;
    assert_ok(sluice_matrix_create(flow, &spec, &sums));
    for (int64_t i = 1; i <= count; i++)
        sluice_submit(flow, &kernel, SLUICE_READ(sums, i - 1, 0), SLUICE_WRITE(sums, i, 0));
    return sums;
}

static void check_sum(sluice_flow *flow, sluice_data *sums, int64_t count)
{
    int64_t sum = 0;
    assert_ok(sluice_read(flow, sums, count, 0, &sum, sizeof sum));
    assert_int_equal(sum, count * (count + 1) / 2);
    assert_ok(sluice_flow_destroy(flow));
}

static void halves_work_apart_and_beside_the_programs_messages(void **state)
{
    (void)state;
    const int rank = rank_in(MPI_COMM_WORLD);
    MPI_Comm half = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &half);
    const int ranks = size_of(half);

    /* This receive would take any of the flow's messages that came its way. */
    int received = -1;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, half, &request);

    sluice_flow *flow = NULL;
    assert_ok(sluice_flow_create_mpi(half, NULL, &flow));
    assert_int_equal(sluice_flow_ranks(flow), ranks);
    assert_int_equal(sluice_flow_rank(flow), rank_in(half));
    sluice_data *first = submit_sum(flow, 5);
    assert_ok(sluice_wait(flow));
    sluice_data_destroy(first);

    const int64_t count = 10 + rank % 2;
    sluice_data *sums = submit_sum(flow, count);
    const int sent = 1000 + rank_in(half);
    MPI_Request send = MPI_REQUEST_NULL;
    MPI_Isend(&sent, 1, MPI_INT, (rank_in(half) + 1) % ranks, 0, half, &send);
    assert_ok(sluice_wait(flow));
    MPI_Wait(&send, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    assert_int_equal(received, 1000 + (rank_in(half) + ranks - 1) % ranks);

    MPI_Comm_free(&half);
    check_sum(flow, sums, count);
}

static void a_bad_setting_on_one_rank_fails_all(void **state)
{
    (void)state;
    const bool last = rank_in(MPI_COMM_WORLD) == size_of(MPI_COMM_WORLD) - 1;
    const char *const settings[] = {last ? "threads=many" : "threads=1", NULL};
    sluice_flow *flow = NULL;
    assert_fails(sluice_flow_create_mpi(MPI_COMM_WORLD, settings, &flow), SLUICE_EINVAL, "'many'");
    assert_null(flow);
    assert_ranks_agree(MPI_COMM_WORLD, SLUICE_EINVAL);
}

static void unusable_communicators_are_refused(void **state)
{
    (void)state;
    sluice_flow *flow = NULL;
    assert_fails(sluice_flow_create_mpi(MPI_COMM_NULL, NULL, &flow), SLUICE_EINVAL,
                 "MPI_COMM_NULL");
    assert_fails(sluice_flow_create_mpi(MPI_COMM_WORLD, NULL, NULL), SLUICE_EINVAL, "NULL");

    const int side = rank_in(MPI_COMM_WORLD) % 2;
    MPI_Comm half = MPI_COMM_NULL;
    MPI_Comm between = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, side, 0, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, !side, 0, &between);
    assert_fails(sluice_flow_create_mpi(between, NULL, &flow), SLUICE_EINVAL, "intercommunicator");
    MPI_Comm_free(&between);
    MPI_Comm_free(&half);
}

static void joining_borrows_the_programs_mpi(void **state)
{
    (void)state;
    for (int round = 0; round < 2; round++) {
        sluice_flow *flow = NULL;
        assert_ok(sluice_flow_join(NULL, &flow));
        assert_int_equal(sluice_flow_ranks(flow), size_of(MPI_COMM_WORLD));
        check_sum(flow, submit_sum(flow, 7), 7);
    }
    int finalized = 1;
    MPI_Finalized(&finalized);
    assert_false(finalized);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(halves_work_apart_and_beside_the_programs_messages),
        cmocka_unit_test(a_bad_setting_on_one_rank_fails_all),
        cmocka_unit_test(unusable_communicators_are_refused),
        cmocka_unit_test(joining_borrows_the_programs_mpi),
    };
    sluice_flow *flow = NULL;
    assert_fails(sluice_flow_create_mpi(MPI_COMM_WORLD, NULL, &flow), SLUICE_EINVAL, "MPI_Init");
    start_world(argc > 1 ? argv[1] : "single");
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    MPI_Finalize();
    assert_fails(sluice_flow_create_mpi(MPI_COMM_WORLD, NULL, &flow), SLUICE_EINVAL,
                 "MPI_Finalize");
    return failures;
}
