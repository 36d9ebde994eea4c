/* When a send reaches MPI, and in which order. */
#include "shim/job.h"

#include <dlfcn.h>

static void later_sends_queue_behind_deferred_ones(void **state)
{
    (void)state;
    struct face faces[] = {face_to_send(LARGE, 0), face_to_send(SMALL, 1), face_to_send(SMALL, 3),
                           face_to_send(SMALL, 5)};
    int *rows[] = {row_to_send(SMALL, 2), row_to_send(SMALL, 4), row_to_send(SMALL, 6)};
    struct face in[7];
    MPI_Request requests[13];
    for (int i = 0; i < 7; i++) {
        in[i] = face_to_receive(LARGE);
        assert_mpi(MPI_Irecv(FACE(in[i]), job.peer, 0, job.comm, &requests[i]));
    }
    assert_mpi(MPI_Isend(FACE(faces[0]), job.peer, 0, job.comm, &requests[7]));
    assert_mpi(MPI_Isend(FACE(faces[1]), job.peer, 0, job.comm, &requests[8]));
    assert_mpi(MPI_Isend(rows[0], SMALL, MPI_INT, job.peer, 0, job.comm, &requests[9]));
    assert_mpi(MPI_Isend(FACE(faces[2]), job.peer, 0, job.comm, &requests[10]));
    assert_mpi(MPI_Send_init(rows[1], SMALL, MPI_INT, job.peer, 0, job.comm, &requests[11]));
    assert_mpi(MPI_Start(&requests[11]));
    assert_mpi(MPI_Isend(FACE(faces[3]), job.peer, 0, job.comm, &requests[12]));
    assert_mpi(MPI_Send(rows[2], SMALL, MPI_INT, job.peer, 0, job.comm));
    assert_mpi(MPI_Waitall(13, requests, MPI_STATUSES_IGNORE));
    assert_mpi(MPI_Request_free(&requests[11]));
    for (int i = 0; i < 7; i++)
        face_finish(&in[i], i == 0 ? LARGE : SMALL, i);
    for (int i = 0; i < 4; i++)
        face_free(&faces[i]);
    for (int i = 0; i < 3; i++)
        free(rows[i]);
}

static void each_message_keeps_its_tag_mode_and_bytes(void **state)
{
    (void)state;
    struct face out[3];
    MPI_Request sends[3];
    for (int i = 0; i < 3; i++) {
        out[i] = face_to_send(SMALL + i, i);
        assert_mpi(MPI_Issend(FACE(out[i]), job.peer, 10 + i, job.comm, &sends[i]));
    }
    MPI_Status status;
    int index = 0;
    int is_done = 0;
    assert_mpi(MPI_Probe(job.peer, 12, job.comm, &status));
    assert_mpi(MPI_Testany(3, sends, &index, &is_done, &status));
    assert_false(is_done);
    assert_mpi(MPI_Barrier(job.comm));
    for (int i = 0; i < 3; i++) {
        int row[2 * SMALL];
        assert_mpi(MPI_Recv(row, 2 * SMALL, MPI_INT, job.peer, MPI_ANY_TAG, job.comm, &status));
        assert_int_equal(status.MPI_TAG, 10 + i);
        assert_int_equal(count_of(&status, MPI_INT), SMALL + i);
        row_expect(row, SMALL + i, i);
    }
    assert_mpi(MPI_Waitall(3, sends, MPI_STATUSES_IGNORE));
    for (int i = 0; i < 3; i++)
        face_free(&out[i]);
}

static void receives_are_posted_at_once_and_in_order(void **state)
{
    (void)state;
    struct face out[] = {face_to_send(SMALL, 0), face_to_send(SMALL, 1), face_to_send(LARGE, 2)};
    struct face in[] = {face_to_receive(SMALL), face_to_receive(LARGE)};
    int row[SMALL];
    MPI_Request requests[5];
    assert_mpi(MPI_Irecv(FACE(in[0]), MPI_ANY_SOURCE, 0, job.comm, &requests[0]));
    assert_mpi(MPI_Irecv(row, SMALL, MPI_INT, job.peer, 0, job.comm, &requests[1]));
    assert_mpi(MPI_Irecv(FACE(in[1]), job.peer, MPI_ANY_TAG, job.comm, &requests[2]));
    assert_mpi(MPI_Barrier(job.comm));
    assert_mpi(MPI_Irsend(FACE(out[0]), job.peer, 0, job.comm, &requests[3]));
    assert_mpi(MPI_Rsend(FACE(out[1]), job.peer, 0, job.comm));
    assert_mpi(MPI_Rsend_init(FACE(out[2]), job.peer, 0, job.comm, &requests[4]));
    assert_mpi(MPI_Start(&requests[4]));
    assert_mpi(MPI_Waitall(5, requests, MPI_STATUSES_IGNORE));
    assert_mpi(MPI_Request_free(&requests[4]));
    face_finish(&in[0], SMALL, 0);
    row_expect(row, SMALL, 1);
    face_finish(&in[1], LARGE, 2);
    for (int i = 0; i < 3; i++)
        face_free(&out[i]);
}

enum way {
    RECV,
    PROBE,
    MPROBE,
    SENDRECV,
    IPROBE,
    IMPROBE,
    WAIT, /* from here on the receive is posted first */
    WAITALL,
    WAITANY,
    WAITSOME,
    TEST,
    TESTALL,
    TESTANY,
    TESTSOME,
    GET_STATUS,
    WAYS
};

/* One call that blocks for the peer's message, or polls for it. Returns whether it has come. */
static bool look_for(enum way way, int *row, MPI_Request *request, MPI_Message *message)
{
    MPI_Status status[1];
    int flag = true;
    int index = 0;
    const int tag = way;
    switch (way) {
    case RECV:
        return !MPI_Recv(row, SMALL, MPI_INT, job.peer, tag, job.comm, status);
    case PROBE:
        return !MPI_Probe(job.peer, tag, job.comm, status);
    case MPROBE:
        return !MPI_Mprobe(job.peer, tag, job.comm, message, status);
    case SENDRECV:
        return !MPI_Sendrecv(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, row, SMALL, MPI_INT, job.peer, tag,
                             job.comm, status);
    case IPROBE:
        return !MPI_Iprobe(job.peer, tag, job.comm, &flag, status) && flag;
    case IMPROBE:
        return !MPI_Improbe(job.peer, tag, job.comm, &flag, message, status) && flag;
    case WAIT:
        return !MPI_Wait(request, status);
    case WAITALL:
        return !MPI_Waitall(1, request, status);
    case WAITANY:
        return !MPI_Waitany(1, request, &index, status);
    case WAITSOME:
        return !MPI_Waitsome(1, request, &flag, &index, status);
    case TEST:
        return !MPI_Test(request, &flag, status) && flag;
    case TESTALL:
        return !MPI_Testall(1, request, &flag, status) && flag;
    case TESTANY:
        return !MPI_Testany(1, request, &index, &flag, status) && flag;
    case TESTSOME:
        return !MPI_Testsome(1, request, &flag, &index, status) && flag;
    default:
        return !MPI_Request_get_status(*request, &flag, status) && flag;
    }
}

/* Both ranks wait for a send that the other has deferred, in a call that has no request of ours. */
static void calls_that_block_or_poll_hand_deferred_sends_over(void **state)
{
    (void)state;
    for (int way = 0; way < WAYS; way++) {
        struct face out = face_to_send(SMALL, way);
        int row[SMALL] = {0};
        MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
        MPI_Message message = MPI_MESSAGE_NULL;
        if (way >= WAIT)
            assert_mpi(MPI_Irecv(row, SMALL, MPI_INT, job.peer, way, job.comm, &requests[0]));
        assert_mpi(MPI_Isend(FACE(out), job.peer, way, job.comm, &requests[1]));
        while (!look_for(way, row, &requests[0], &message))
            continue;
        if (message != MPI_MESSAGE_NULL)
            assert_mpi(MPI_Mrecv(row, SMALL, MPI_INT, &message, MPI_STATUS_IGNORE));
        if (way == PROBE || way == IPROBE)
            assert_mpi(MPI_Recv(row, SMALL, MPI_INT, job.peer, way, job.comm, MPI_STATUS_IGNORE));
        assert_mpi(MPI_Waitall(2, requests, MPI_STATUSES_IGNORE));
        row_expect(row, SMALL, way);
        face_free(&out);
    }
}

/* Ask the real MPI, behind the shim's back, for a message from this rank to itself. */
static bool has_reached_mpi(int tag)
{
    Dl_info home;
    require(dladdr(dlsym(RTLD_DEFAULT, "PMPI_Get_library_version"), &home), "no MPI");
    void *library = dlopen(home.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    __typeof__(&MPI_Iprobe) probe = dlsym(library, "PMPI_Iprobe");
    int is_found = 0;
    for (int i = 0; i < 10 && !is_found; i++)
        assert_mpi(probe(job.rank, tag, job.comm, &is_found, MPI_STATUS_IGNORE));
    dlclose(library);
    return is_found;
}

/* Returns after how many sends MPI had the first. */
static int count_until_handed_over(int ints)
{
    enum { MOST = 128 };
    struct face out = face_to_send(ints, 0);
    int *row = row_to_send(ints, 0);
    MPI_Request sends[MOST];
    int count = 0;
    do
        assert_mpi(MPI_Isend(FACE(out), job.rank, 0, job.comm, &sends[count++]));
    while (!has_reached_mpi(0) && count < MOST);
    assert_true(has_reached_mpi(0));
    for (int i = 0; i < count; i++)
        assert_mpi(MPI_Recv(row, ints, MPI_INT, job.rank, 0, job.comm, MPI_STATUS_IGNORE));
    assert_mpi(MPI_Waitall(count, sends, MPI_STATUSES_IGNORE));
    free(row);
    face_free(&out);
    return count;
}

static bool defers(void)
{
    const char *setting = getenv("SLUICE_MPI_DEFER");
    return memory_is_gpu && !(setting && *setting == '0');
}

static void deferral_is_bounded_by_count_and_bytes_or_is_off(void **state)
{
    (void)state;
    assert_int_equal(count_until_handed_over(SMALL), defers() ? 128 : 1);
    if (defers() && job.rank == 0)
        assert_int_equal(count_until_handed_over(1 << 18), 8);
}

static void packs_follow_the_default_stream_and_unpacks_precede_completion(void **state)
{
    (void)state;
    struct face out = face_to_send(LARGE, 0);
    struct face in = face_to_receive(LARGE);
    MPI_Request requests[2];
    memory_fill_later(out.data, 40 + job.rank, 2 * LARGE);
    assert_mpi(MPI_Irecv(FACE(in), job.peer, 0, job.comm, &requests[0]));
    assert_mpi(MPI_Isend(FACE(out), job.peer, 0, job.comm, &requests[1]));
    for (int is_done = 0; !is_done;)
        assert_mpi(MPI_Request_get_status(requests[0], &is_done, MPI_STATUS_IGNORE));
    static int found[2 * LARGE];
    memory_read(found, in.data, sizeof found);
    for (int i = 0; i < 2 * LARGE; i++)
        assert_int_equal(found[i], i % 2 ? GAP : 40 + job.peer);
    assert_mpi(MPI_Waitall(2, requests, MPI_STATUSES_IGNORE));
    face_free(&out);
    face_free(&in);
}

/* The first round finds the staging memory, which may synchronise. */
static void twenty_six_messages_share_their_launches(void **state)
{
    (void)state;
    enum { MESSAGES = 26, INTS = 4096 };
    struct face out[MESSAGES];
    struct face in[MESSAGES];
    MPI_Request receives[MESSAGES];
    MPI_Request sends[MESSAGES];
    for (int i = 0; i < MESSAGES; i++) {
        out[i] = face_to_send(INTS, i);
        in[i] = face_to_receive(INTS);
    }
    for (int round = 0; round < 2; round++) {
        const struct gpu_activity before = memory_activity();
        for (int i = 0; i < MESSAGES; i++) {
            assert_mpi(MPI_Irecv(FACE(in[i]), job.peer, i, job.comm, &receives[i]));
            assert_mpi(MPI_Isend(FACE(out[i]), job.peer, i, job.comm, &sends[i]));
        }
        assert_mpi(MPI_Waitall(MESSAGES, sends, MPI_STATUSES_IGNORE));
        const struct gpu_activity sent = memory_activity();
        assert_mpi(MPI_Barrier(job.comm));
        for (int i = 0; i < MESSAGES; i++)
            assert_mpi(MPI_Wait(&receives[i], MPI_STATUS_IGNORE));
        const struct gpu_activity after = memory_activity();
        if (round == 0 || !defers())
            continue;
        assert_in_range(sent.launches - before.launches, 0, 2);
        assert_in_range(after.launches - sent.launches, 0, MESSAGES / 2);
        assert_int_equal(after.synchronisations, before.synchronisations);
    }
    for (int i = 0; i < MESSAGES; i++) {
        face_free(&out[i]);
        face_finish(&in[i], INTS, i);
    }
}

static void native_requests_do_not_split_the_launch_of_startall(void **state)
{
    (void)state;
    enum { PAIRS = 4 };
    struct face out = face_to_send(SMALL, 0);
    int rows[PAIRS][SMALL];
    MPI_Request requests[2 * PAIRS];
    for (int i = 0; i < PAIRS; i++) {
        assert_mpi(MPI_Recv_init(rows[i], SMALL, MPI_INT, job.peer, 0, job.comm, &requests[2 * i]));
        assert_mpi(MPI_Send_init(FACE(out), job.peer, 0, job.comm, &requests[2 * i + 1]));
    }
    const int64_t launches = memory_activity().launches;
    assert_mpi(MPI_Startall(2 * PAIRS, requests));
    assert_mpi(MPI_Waitall(2 * PAIRS, requests, MPI_STATUSES_IGNORE));
    assert_in_range(memory_activity().launches - launches, 0, 1);
    for (int i = 0; i < 2 * PAIRS; i++) {
        row_expect(rows[i / 2], SMALL, 0);
        assert_mpi(MPI_Request_free(&requests[i]));
    }
    face_free(&out);
}

static const struct CMUnitTest list[] = {
    cmocka_unit_test(later_sends_queue_behind_deferred_ones),
    cmocka_unit_test(each_message_keeps_its_tag_mode_and_bytes),
    cmocka_unit_test(receives_are_posted_at_once_and_in_order),
    cmocka_unit_test(calls_that_block_or_poll_hand_deferred_sends_over),
    cmocka_unit_test(deferral_is_bounded_by_count_and_bytes_or_is_off),
    cmocka_unit_test(packs_follow_the_default_stream_and_unpacks_precede_completion),
    cmocka_unit_test(twenty_six_messages_share_their_launches),
    cmocka_unit_test(native_requests_do_not_split_the_launch_of_startall),
};
const struct cases order_cases = CASES(list);
