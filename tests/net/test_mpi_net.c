/* The network interface under mpirun, with a piece so small that most messages exceed it. */
#include "base/number.h"
#include "net/mpi/mpi_net.h"
#include "net/mpi/mpi_stream.h"
#include "support/test.h"

#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PIECE = 4096, LARGE = 70 * PIECE + 13, GUARD = 0xee };

static struct net *net;
static int left, right;
static bool as_streams;

static int open_net(void **state)
{
    (void)state;
    const sluice_status status = mpi_net_open(
        MPI_COMM_WORLD,
        (struct mpi_net_options){.piece_bytes = PIECE, .always_streams = as_streams}, &net);
    if (!status) {
        right = (net->rank + 1) % net->ranks;
        left = (net->rank + net->ranks - 1) % net->ranks;
    }
    return (int)status;
}

static int close_net(void **state)
{
    (void)state;
    net->ops->close(net, false);
    return 0;
}

static void start(struct net_request *request, enum net_kind kind, int peer, int tag, void *buffer,
                  int64_t bytes)
{
    *request = (struct net_request){kind, peer, tag, buffer, bytes, NULL};
    assert_ok(net->ops->start(net, request));
}

/* Exactly `count` requests must end. */
static void finish(int count)
{
    while (count > 0) {
        struct net_request *done = NULL;
        assert_ok(net->ops->poll(net, &done));
        if (!done)
            sched_yield();
        for (; done; done = done->next)
            count--;
    }
    assert_int_equal(count, 0);
}

static void collect(enum net_kind kind, int root, void *buffer, int64_t bytes)
{
    struct net_request request;
    start(&request, kind, root, 0, buffer, bytes);
    finish(1);
}

static void barrier(void)
{
    int64_t one = 1;
    collect(NET_SUM, 0, &one, sizeof one);
    assert_int_equal(one, net->ranks);
}

static void fill(unsigned char *bytes, int64_t count, int rank)
{
    for (int64_t i = 0; i < count; i++)
        bytes[i] = (unsigned char)((i + rank) % 233);
}

static void it_describes_the_job(void **state)
{
    (void)state;
    int ranks = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    assert_int_equal(net->ranks, ranks);
    assert_int_equal(net->node_ranks, ranks);
    assert_int_equal(net->node_rank, net->rank);
    assert_true(net->tag_limit >= 32767);
    assert_false(net->any_thread);
    assert_contains(net->name, "MP");
    assert_null(strpbrk(net->name, "\t\n,"));
}

static void a_receive_takes_any_message_that_fits(void **state)
{
    (void)state;
    static const int64_t sizes[] = {0,
                                    1,
                                    PIECE,
                                    PIECE + 1,
                                    2 * (int64_t)PIECE,
                                    STREAM_PIECE_BYTES,
                                    STREAM_PIECE_BYTES + 1,
                                    LARGE - 1,
                                    LARGE};
    static unsigned char sent[LARGE];
    static unsigned char received[LARGE + 1];
    static unsigned char expected[LARGE + 1];
    fill(sent, LARGE, net->rank);
    for (int room = 0; room < COUNT_OF(sizes); room++) {
        for (int size = 0; size <= room; size++) {
            struct net_request receive;
            struct net_request send;
            memset(received, GUARD, sizeof received);
            start(&receive, NET_RECEIVE, left, net->tag_limit - 1, received, sizes[room]);
            start(&send, NET_SEND, right, net->tag_limit - 1, sent, sizes[size]);
            finish(2);
            assert_int_equal(receive.bytes, sizes[size]);
            assert_int_equal(send.bytes, sizes[size]);
            memset(expected, GUARD, sizeof expected);
            fill(expected, sizes[size], left);
            assert_true(memcmp(received, expected, sizeof expected) == 0);
        }
    }
}

/* `bytes` of addresses that repeat the same few pages, so that they cost no memory. */
static char *map_repeating(int64_t bytes, int64_t period)
{
    const int file = memfd_create("repeating", 0);
    assert_int_equal(ftruncate(file, period), 0);
    char *first = mmap(NULL, (size_t)bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int64_t offset = 0; offset < bytes; offset += period)
        assert_true(mmap(first + offset, (size_t)period, PROT_READ | PROT_WRITE,
                         MAP_SHARED | MAP_FIXED, file, 0) != MAP_FAILED);
    close(file);
    return first;
}

/* To itself, which is quick even when the ranks are short of cores. */
static void a_short_message_is_counted_beyond_the_range_of_int(void **state)
{
    (void)state;
    const int64_t room = 2 * GIB + 2 * MIB;
    const int64_t bytes = 2 * GIB + 12345;
    assert_ok(mpi_net_open(MPI_COMM_WORLD, (struct mpi_net_options){.piece_bytes = GIB}, &net));
    if (net->rank == 0) {
        char *sent = map_repeating(room, 2 * MIB);
        char *received = map_repeating(room, 2 * MIB);
        struct net_request receive;
        struct net_request send;
        sent[bytes - 1] = 7;
        start(&receive, NET_RECEIVE, 0, 0, received, room);
        start(&send, NET_SEND, 0, 0, sent, bytes);
        finish(2);
        assert_int_equal(receive.bytes, bytes);
        assert_int_equal(received[bytes - 1], 7);
        munmap(sent, (size_t)room);
        munmap(received, (size_t)room);
    }
    barrier(); /* it yields the core, which MPICH does not while it waits */
    net->ops->close(net, false);
}

static void a_send_waits_for_its_receive(void **state)
{
    (void)state;
    struct net_request send;
    struct net_request receive;
    start(&send, NET_SEND, right, 0, NULL, 0);
    barrier();
    barrier();
    MPI_Barrier(MPI_COMM_WORLD);
    start(&receive, NET_RECEIVE, left, 0, NULL, 0);
    finish(2);
}

static void the_newest_of_thousands_of_receives_ends_first(void **state)
{
    (void)state;
    enum { COUNT = 3000 };
    static struct net_request receives[COUNT];
    static struct net_request sends[COUNT];
    static int values[COUNT];
    static int received[COUNT];
    for (int tag = 0; tag < COUNT; tag++) {
        values[tag] = tag + net->rank;
        start(&receives[tag], NET_RECEIVE, left, tag, &received[tag], sizeof(int));
    }
    start(&sends[COUNT - 1], NET_SEND, right, COUNT - 1, &values[COUNT - 1], sizeof(int));
    finish(2);
    assert_int_equal(received[COUNT - 1], COUNT - 1 + left);
    MPI_Barrier(MPI_COMM_WORLD);

    for (int i = 0; i < COUNT - 1; i++) {
        const int tag = i * 7 % (COUNT - 1);
        start(&sends[tag], NET_SEND, right, tag, &values[tag], sizeof(int));
    }
    finish(2 * (COUNT - 1));
    for (int tag = 0; tag < COUNT; tag++)
        assert_int_equal(received[tag], tag + left);
}

/* The first send's receive starts last, so a send must not hold up others while it waits. */
static void long_messages_cross_in_any_order(void **state)
{
    (void)state;
    enum { COUNT = 5 };
    static unsigned char sent[COUNT][LARGE];
    static unsigned char received[2][COUNT][LARGE];
    static unsigned char expected[LARGE];
    struct net_request requests[4][COUNT];
    const int peers[] = {left, right};
    for (int tag = 0; tag < COUNT; tag++) {
        fill(sent[tag], LARGE, net->rank + 10 * tag);
        for (int i = 0; i < 2; i++)
            start(&requests[i][tag], NET_SEND, peers[i], tag, sent[tag], LARGE);
    }
    memset(received, GUARD, sizeof received);
    for (int tag = COUNT - 1; tag >= 0; tag--) {
        if (tag == 0) {
            finish(4 * (COUNT - 1));
            MPI_Barrier(MPI_COMM_WORLD);
        }
        for (int i = 0; i < 2; i++)
            start(&requests[2 + i][tag], NET_RECEIVE, peers[i], tag, received[i][tag], LARGE);
    }
    finish(4);
    for (int k = 0; k < 2 * COUNT; k++) {
        fill(expected, LARGE, peers[k % 2] + 10 * (k / 2));
        assert_memory_equal(received[k % 2][k / 2], expected, LARGE);
    }
}

static void sums_and_minima_have_any_length(void **state)
{
    (void)state;
    enum { COUNT = 2 * PIECE / 8 + 5 };
    static int64_t sums[COUNT];
    static int64_t minima[COUNT];
    for (int i = 0; i < COUNT; i++)
        sums[i] = minima[i] = i * GIB - net->rank;
    collect(NET_SUM, 0, sums, sizeof sums);
    collect(NET_MIN, 0, minima, sizeof minima);
    collect(NET_SUM, 0, NULL, 0);
    for (int i = 0; i < COUNT; i++) {
        assert_int_equal(sums[i], i * GIB * net->ranks - net->ranks * (net->ranks - 1) / 2);
        assert_int_equal(minima[i], i * GIB - (net->ranks - 1));
    }
}

static void broadcasts_and_gathers_have_any_length(void **state)
{
    (void)state;
    static const int64_t sizes[] = {0, 5, 3 * PIECE + 5};
    static unsigned char expected[LARGE];
    static unsigned char bytes[LARGE];
    for (int i = 0; i < COUNT_OF(sizes); i++) {
        const int64_t size = sizes[i];
        fill(bytes, size, net->rank);
        fill(expected, size, net->ranks - 1);
        collect(NET_BROADCAST, net->ranks - 1, bytes, size);
        assert_memory_equal(bytes, expected, (size_t)size);

        for (int rank = 0; rank < net->ranks; rank++)
            fill(expected + rank * size, size, rank);
        fill(bytes + net->rank * size, size, net->rank);
        collect(NET_NODE_GATHER, 0, bytes, size);
        assert_memory_equal(bytes, expected, (size_t)(size * net->ranks));
    }
}

static void a_refused_call_returns_and_closing_waits_for_nobody(void **state)
{
    static int value;
    struct net_request *pending = calloc(2, sizeof *pending);
    assert_int_equal(open_net(state), SLUICE_OK);
    start(&pending[0], NET_RECEIVE, left, 0, &value, sizeof value);
    start(&pending[1], NET_SEND, right, 1, NULL, 0);
    struct net_request bad = {NET_SEND, net->ranks, 0, &value, sizeof value, NULL};
    assert_fails(net->ops->start(net, &bad), SLUICE_ENETWORK, "start a send");
    free(pending);

    /* One rank at a time, which a collective close would hang. */
    const int rank = net->rank;
    const int ranks = net->ranks;
    for (int turn = 0; turn < ranks; turn++) {
        if (turn == rank)
            net->ops->close(net, true);
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

static void a_message_that_is_too_long_is_an_error(void **state)
{
    int64_t sent = 0;
    char received = 0;
    struct net_request send;
    struct net_request receive;
    /* MPICH 4.0 hands a failed request to this handler, whatever its communicator. */
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    assert_int_equal(open_net(state), SLUICE_OK);
    if (net->rank == 0) { /* one way only, as a rank that has failed sends no more */
        start(&send, NET_SEND, 1, 0, &sent, sizeof sent);
        if (as_streams)
            finish(1);
    } else if (net->rank == 1) {
        start(&receive, NET_RECEIVE, 0, 0, &received, sizeof received);
        sluice_status status = SLUICE_OK;
        for (struct net_request *done = NULL; !status; sched_yield())
            status = net->ops->poll(net, &done);
        assert_fails(status, SLUICE_ENETWORK, "receive from rank 0");
    }
    MPI_Barrier(MPI_COMM_WORLD);
    net->ops->close(net, true);
}

#define net_test(test) cmocka_unit_test_setup_teardown(test, open_net, close_net)

int main(void)
{
    const struct CMUnitTest tests[] = {
        net_test(it_describes_the_job),
        net_test(a_receive_takes_any_message_that_fits),
        cmocka_unit_test(a_short_message_is_counted_beyond_the_range_of_int),
        net_test(a_send_waits_for_its_receive),
        net_test(the_newest_of_thousands_of_receives_ends_first),
        net_test(long_messages_cross_in_any_order),
        net_test(sums_and_minima_have_any_length),
        net_test(broadcasts_and_gathers_have_any_length),
        cmocka_unit_test(a_refused_call_returns_and_closing_waits_for_nobody),
        cmocka_unit_test(a_message_that_is_too_long_is_an_error),
    };
    const struct CMUnitTest stream_tests[] = {
        net_test(a_receive_takes_any_message_that_fits),
        net_test(a_send_waits_for_its_receive),
        net_test(the_newest_of_thousands_of_receives_ends_first),
        net_test(long_messages_cross_in_any_order),
        cmocka_unit_test(a_refused_call_returns_and_closing_waits_for_nobody),
        cmocka_unit_test(a_message_that_is_too_long_is_an_error),
    };
    MPI_Init(NULL, NULL);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    as_streams = true;
    failures += cmocka_run_group_tests(stream_tests, NULL, NULL);
    MPI_Finalize();
    return failures;
}
