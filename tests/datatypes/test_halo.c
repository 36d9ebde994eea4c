/* Halos in host memory, on two ranks or more. */
#include "exchanges.h"

#include <malloc.h>

static int rank, ranks;
static sluice_layout *word;

static void random_halos_deliver_their_bytes_and_no_others(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= 4; seed++)
        check_random_halo(&host_site, NULL, seed);
}

/* Each rank sends a word to the next. */
struct ring {
    int64_t sent[2], received[2];
    sluice_message send, receive;
};

static void make_ring(struct ring *ring)
{
    *ring = (struct ring){.sent = {rank}, .received = {-1}};
    ring->send = (sluice_message){sluice_items_at(ring->sent, 1, word), (rank + 1) % ranks, 7};
    ring->receive =
        (sluice_message){sluice_items_at(ring->received, 1, word), (rank + ranks - 1) % ranks, 7};
}

static void an_exchange_is_finished_only_when_its_messages_have_come(void **state)
{
    (void)state;
    struct ring ring;
    make_ring(&ring);
    sluice_halo *halo = NULL;
    assert_ok(sluice_halo_create(MPI_COMM_WORLD, &ring.send, 1, &ring.receive, 1, &halo));
    bool is_finished = false;
    assert_ok(sluice_halo_test(halo, &is_finished));
    assert_true(is_finished);

    if (rank == 0) {
        assert_ok(sluice_halo_start(halo, NULL));
        assert_ok(sluice_halo_test(halo, &is_finished));
        assert_false(is_finished);
        assert_fails(sluice_halo_start(halo, NULL), SLUICE_EINVAL, "is not finished");
        assert_fails(sluice_halo_test(halo, NULL), SLUICE_EINVAL, "is_finished is NULL");
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank != 0)
        assert_ok(sluice_halo_start(halo, NULL));
    do
        assert_ok(sluice_halo_test(halo, &is_finished));
    while (!is_finished);
    assert_int_equal(ring.received[0], ring.receive.peer);

    int is_seen = 0;
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &is_seen, MPI_STATUS_IGNORE);
    assert_false(is_seen);
    sluice_halo_destroy(halo);
}

static void a_halo_may_be_empty(void **state)
{
    (void)state;
    const sluice_message nowhere = {.peer = MPI_PROC_NULL};
    sluice_halo *halo = NULL;
    assert_ok(sluice_halo_create(MPI_COMM_SELF, &nowhere, 1, NULL, 0, &halo));
    assert_ok(sluice_halo_start(halo, NULL));
    assert_ok(sluice_halo_wait(halo));
    sluice_halo_destroy(halo);
}

/* The bytes of heap that a halo takes to send these items to itself. */
static int64_t growth_in_creating(sluice_items items)
{
    const sluice_message message = {items, 0, 0};
    sluice_halo *halo = NULL;
    const struct mallinfo2 before = mallinfo2();
    assert_ok(sluice_halo_create(MPI_COMM_SELF, &message, 1, &message, 1, &halo));
    const struct mallinfo2 after = mallinfo2();
    sluice_halo_destroy(halo);
    return (int64_t)(after.uordblks + after.hblkhd) - (int64_t)(before.uordblks + before.hblkhd);
}

static void contiguous_items_and_long_rows_get_no_staging(void **state)
{
    (void)state;
    const int64_t bytes = 32 * MIB;
    const struct {
        int64_t row, pitch;
        bool is_staged;
    } cases[] = {{8, 8, false}, {64 * KIB, 128 * KIB, false}, {8, 16, true}};
    char *memory = host_site.allocate(2 * bytes);
    for (int i = 0; i < COUNT_OF(cases); i++) {
        sluice_layout *row = NULL;
        sluice_layout *spaced = NULL;
        sluice_layout *all = NULL;
        assert_ok(sluice_layout_bytes(cases[i].row, &row));
        assert_ok(sluice_layout_resized(0, cases[i].pitch, row, &spaced));
        const int64_t rows = bytes / cases[i].row;
        assert_ok(sluice_layout_strided(1, rows, 0, spaced, &all));
        const sluice_items forms[] = {{memory, rows, spaced}, {memory, 1, all}};
        for (int form = 0; form < COUNT_OF(forms); form++)
            assert_int_equal(growth_in_creating(forms[form]) > bytes, cases[i].is_staged);
        sluice_layout_destroy(all);
        sluice_layout_destroy(spaced);
        sluice_layout_destroy(row);
    }
    free(memory);
}

enum flaw {
    LONGER_SEND,
    SHORTER_SEND,
    NO_SEND,
    NO_RECEIVE,
    BAD_PEER,
    ANY_TAG,
    NO_LAYOUT,
    NO_BASE,
    NEGATIVE_COUNT,
    HUGE_COUNT,
    NO_LIST,
    NO_OUT,
    FLAW_COUNT
};

static sluice_status create_with(enum flaw flaw, sluice_halo **halo)
{
    struct ring ring;
    make_ring(&ring);
    const int64_t counts[FLAW_COUNT + 1] = {[LONGER_SEND] = 1,
                                            [SHORTER_SEND] = -1,
                                            [NEGATIVE_COUNT] = -2,
                                            [HUGE_COUNT] = INT64_MAX / 2};
    ring.send.items.count += counts[flaw];
    if (flaw == BAD_PEER)
        ring.send.peer = ranks;
    if (flaw == ANY_TAG)
        ring.receive.tag = MPI_ANY_TAG;
    if (flaw == NO_LAYOUT)
        ring.receive.items.layout = NULL;
    if (flaw == NO_BASE)
        ring.send.items.base = NULL;
    return sluice_halo_create(MPI_COMM_WORLD, flaw == NO_LIST ? NULL : &ring.send, flaw != NO_SEND,
                              &ring.receive, flaw != NO_RECEIVE, flaw == NO_OUT ? NULL : halo);
}

static void one_ranks_mistake_is_an_error_on_all(void **state)
{
    (void)state;
    static const char *const causes[FLAW_COUNT] = {
        [LONGER_SEND] = "receives[0] has 8 bytes, but sends[0] of rank 1, with tag 7, has 16",
        [SHORTER_SEND] = "receives[0] has 8 bytes, but sends[0] of rank 1, with tag 7, has 0",
        [NO_SEND] = "no send of rank 1 matches receives[0], with tag 7",
        [NO_RECEIVE] = "on rank 1, no receive matches sends[0] of rank 0, with tag 7",
        [BAD_PEER] = "on rank 1, sends[0]: the peer is",
        [ANY_TAG] = "on rank 1, receives[0]: the tag is -1",
        [NO_LAYOUT] = "on rank 1, receives[0]: the layout is NULL",
        [NO_BASE] = "on rank 1, sends[0]: the base is NULL",
        [NEGATIVE_COUNT] = "on rank 1, sends[0]: the count is -1",
        [HUGE_COUNT] = "items overflows",
        [NO_LIST] = "on rank 1, sends is a NULL list",
        [NO_OUT] = "on rank 1, out is NULL"};
    for (enum flaw flaw = 0; flaw < FLAW_COUNT; flaw++) {
        sluice_halo *halo = NULL;
        assert_fails(create_with(rank == 1 ? flaw : FLAW_COUNT, &halo), SLUICE_EINVAL,
                     causes[flaw]);
        assert_null(halo);
    }
}

static void null_handles_are_refused(void **state)
{
    (void)state;
    sluice_halo *halo = NULL;
    assert_fails(sluice_halo_create(MPI_COMM_NULL, NULL, 0, NULL, 0, &halo), SLUICE_EINVAL,
                 "a halo cannot span MPI_COMM_NULL");
    assert_fails(sluice_halo_start(NULL, NULL), SLUICE_EINVAL, "the halo is NULL");
    assert_fails(sluice_halo_wait(NULL), SLUICE_EINVAL, "the halo is NULL");
    sluice_halo_destroy(NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_halos_deliver_their_bytes_and_no_others),
        cmocka_unit_test(an_exchange_is_finished_only_when_its_messages_have_come),
        cmocka_unit_test(a_halo_may_be_empty),
        cmocka_unit_test(contiguous_items_and_long_rows_get_no_staging),
        cmocka_unit_test(one_ranks_mistake_is_an_error_on_all),
        cmocka_unit_test(null_handles_are_refused)};
    start_world("single");
    rank = rank_in(MPI_COMM_WORLD);
    ranks = size_of(MPI_COMM_WORLD);
    assert_ok(sluice_layout_bytes(sizeof(int64_t), &word));
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    sluice_layout_destroy(word);
    MPI_Finalize();
    return failures;
}
