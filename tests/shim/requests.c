/* Handles, and the calls that complete them. */
#include "shim/job.h"

/* The places in an array of requests. Those from OUR_RECEIVE on are active. */
enum { NONE, INACTIVE, OUR_RECEIVE, NATIVE_RECEIVE, OUR_SEND, NATIVE_SEND, PLACES };

struct mixture {
    struct face out, in;
    int *row_out, row_in[SMALL];
    MPI_Request requests[PLACES];
    bool is_seen[PLACES];
};

static void begin(struct mixture *m)
{
    *m = (struct mixture){.out = face_to_send(SMALL, 1),
                          .in = face_to_receive(SMALL),
                          .row_out = row_to_send(SMALL, 2),
                          .requests = {MPI_REQUEST_NULL}};
    MPI_Request *r = m->requests;
    assert_mpi(MPI_Recv_init(FACE(m->in), job.peer, 0, job.comm, &r[INACTIVE]));
    assert_mpi(MPI_Irecv(FACE(m->in), job.peer, OUR_RECEIVE, job.comm, &r[OUR_RECEIVE]));
    assert_mpi(MPI_Irecv(m->row_in, SMALL, MPI_INT, job.peer, NATIVE_RECEIVE, job.comm,
                         &r[NATIVE_RECEIVE]));
    assert_mpi(
        MPI_Isend(m->row_out, SMALL, MPI_INT, job.peer, NATIVE_RECEIVE, job.comm, &r[NATIVE_SEND]));
    assert_mpi(MPI_Isend(FACE(m->out), job.peer, OUR_RECEIVE, job.comm, &r[OUR_SEND]));
}

static void see(struct mixture *m, int index, const MPI_Status *status)
{
    require(index >= OUR_RECEIVE && index < PLACES, "request %d was not active", index);
    assert_false(m->is_seen[index]);
    m->is_seen[index] = true;
    assert_true(m->requests[index] == MPI_REQUEST_NULL);
    if (index <= NATIVE_RECEIVE) {
        assert_int_equal(status->MPI_TAG, index);
        assert_int_equal(status->MPI_SOURCE, job.peer);
        assert_int_equal(count_of(status, MPI_INT), SMALL);
    }
    if (index == OUR_RECEIVE)
        face_expect(&m->in, SMALL, 1);
}

static void end(struct mixture *m)
{
    for (int i = OUR_RECEIVE; i < PLACES; i++)
        assert_true(m->is_seen[i]);
    assert_mpi(MPI_Request_free(&m->requests[INACTIVE]));
    row_expect(m->row_in, SMALL, 2);
    free(m->row_out);
    face_free(&m->in);
    face_free(&m->out);
}

static void all_forms_serve_mixed_arrays(void **state)
{
    (void)state;
    for (int waits = 0; waits < 2; waits++) {
        struct mixture m;
        MPI_Status statuses[PLACES];
        begin(&m);
        for (int is_done = waits; !is_done;)
            assert_mpi(MPI_Testall(PLACES, m.requests, &is_done, statuses));
        if (waits)
            assert_mpi(MPI_Waitall(PLACES, m.requests, statuses));
        for (int i = 0; i < OUR_RECEIVE; i++)
            assert_int_equal(statuses[i].MPI_TAG, MPI_ANY_TAG);
        for (int i = OUR_RECEIVE; i < PLACES; i++)
            see(&m, i, &statuses[i]);
        end(&m);
    }
}

static void any_forms_keep_indices_and_end_undefined(void **state)
{
    (void)state;
    for (int waits = 0; waits < 2; waits++) {
        struct mixture m;
        begin(&m);
        for (int index = 0, is_done = 1; !is_done || index != MPI_UNDEFINED;) {
            MPI_Status status;
            assert_mpi(waits ? MPI_Waitany(PLACES, m.requests, &index, &status)
                             : MPI_Testany(PLACES, m.requests, &index, &is_done, &status));
            if (index != MPI_UNDEFINED)
                see(&m, index, &status);
        }
        end(&m);
    }
}

static void some_forms_keep_indices_and_end_undefined(void **state)
{
    (void)state;
    for (int waits = 0; waits < 2; waits++) {
        struct mixture m;
        begin(&m);
        for (int count = 0; count != MPI_UNDEFINED;) {
            MPI_Status statuses[PLACES];
            int indices[PLACES];
            assert_mpi((waits ? MPI_Waitsome : MPI_Testsome)(PLACES, m.requests, &count, indices,
                                                             statuses));
            assert_true(count != 0 || !waits);
            for (int i = 0; i < count; i++)
                see(&m, indices[i], &statuses[i]);
        }
        end(&m);
    }
}

#if MPI_VERSION > 4 || (MPI_VERSION == 4 && MPI_SUBVERSION >= 1)
static void statuses_of_arrays_complete_nothing(void **state)
{
    (void)state;
    struct mixture m;
    MPI_Status statuses[PLACES];
    int indices[PLACES];
    int count = 0;
    int flag = 0;
    begin(&m);
    while (!flag)
        assert_mpi(
            MPI_Request_get_status_any(1, &m.requests[OUR_RECEIVE], &count, &flag, statuses));
    assert_int_equal(statuses[0].MPI_TAG, OUR_RECEIVE);
    for (flag = 0; !flag;)
        assert_mpi(MPI_Request_get_status_all(PLACES, m.requests, &flag, statuses));
    assert_int_equal(statuses[OUR_RECEIVE].MPI_TAG, OUR_RECEIVE);
    assert_mpi(MPI_Request_get_status_some(PLACES, m.requests, &count, indices, statuses));
    assert_int_equal(count, PLACES - OUR_RECEIVE);
    assert_mpi(MPI_Waitall(PLACES, m.requests, statuses));
    for (int i = OUR_RECEIVE; i < PLACES; i++)
        see(&m, i, &statuses[i]);
    end(&m);
}
#endif

static void testall_completes_all_or_nothing(void **state)
{
    (void)state;
    for (int late = 0; late < 2; late++) {
        struct face in = face_to_receive(SMALL);
        int *row_out = row_to_send(SMALL, 0);
        int row_in[SMALL];
        MPI_Request requests[2];
        assert_mpi(MPI_Irecv(FACE(in), job.peer, 0, job.comm, &requests[0]));
        assert_mpi(MPI_Irecv(row_in, SMALL, MPI_INT, job.peer, 1, job.comm, &requests[1]));
        const MPI_Request before[2] = {requests[0], requests[1]};
        assert_mpi(MPI_Send(row_out, SMALL, MPI_INT, job.peer, !late, job.comm));
        int is_done = 0;
        while (!is_done)
            assert_mpi(MPI_Request_get_status(requests[!late], &is_done, MPI_STATUS_IGNORE));
        assert_mpi(MPI_Testall(2, requests, &is_done, MPI_STATUSES_IGNORE));
        assert_false(is_done);
        assert_memory_equal(requests, before, sizeof before);

        assert_mpi(MPI_Barrier(job.comm));
        assert_mpi(MPI_Send(row_out, SMALL, MPI_INT, job.peer, late, job.comm));
        assert_mpi(MPI_Waitall(2, requests, MPI_STATUSES_IGNORE));
        face_finish(&in, SMALL, 0);
        free(row_out);
    }
}

static void a_failure_in_an_array_is_in_its_status(void **state)
{
    (void)state;
    struct face in = face_to_receive(SMALL - 1);
    int *row_out = row_to_send(SMALL, 0);
    int row_in[SMALL];
    MPI_Request requests[2];
    MPI_Status statuses[2] = {{.MPI_ERROR = -1}, {.MPI_ERROR = -1}};
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN); /* where MPICH alone reports it */
    assert_mpi(MPI_Irecv(row_in, SMALL, MPI_INT, job.peer, 0, job.comm, &requests[0]));
    assert_mpi(MPI_Irecv(FACE(in), job.peer, 0, job.comm, &requests[1]));
    for (int i = 0; i < 2; i++)
        assert_mpi(MPI_Send(row_out, SMALL, MPI_INT, job.peer, 0, job.comm));
    assert_class(MPI_Waitall(2, requests, statuses), MPI_ERR_IN_STATUS);
    assert_mpi(statuses[0].MPI_ERROR);
    assert_class(statuses[1].MPI_ERROR, MPI_ERR_TRUNCATE);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
    face_free(&in);
    free(row_out);
}

static void handles_are_distinct_and_survive_fortran(void **state)
{
    (void)state;
    enum { SENDS = 8 };
    struct face out = face_to_send(SMALL, 0);
    MPI_Fint handles[SENDS];
    for (int i = 0; i < SENDS; i++) {
        MPI_Request send = MPI_REQUEST_NULL;
        assert_mpi(MPI_Isend(FACE(out), job.peer, 0, job.comm, &send));
        handles[i] = MPI_Request_c2f(send);
        for (int j = 0; j < i && job.has_shim; j++)
            assert_int_not_equal(handles[i], handles[j]);
    }
    for (int i = SENDS - 1; i >= 0; i--) {
        int row[SMALL];
        assert_mpi(MPI_Recv(row, SMALL, MPI_INT, job.peer, 0, job.comm, MPI_STATUS_IGNORE));
        row_expect(row, SMALL, 0);
    }
    for (int i = SENDS - 1; i >= 0; i--) {
        MPI_Request send = MPI_Request_f2c(handles[i]);
        assert_mpi(PMPI_Wait(&send, MPI_STATUS_IGNORE));
        assert_true(send == MPI_REQUEST_NULL);
    }
    face_free(&out);
}

/* The later message, which is MPI's own, is all that tells the program of the first. */
static void freed_requests_still_finish(void **state)
{
    (void)state;
    struct face out = face_to_send(SMALL, 0);
    struct face in = face_to_receive(SMALL);
    MPI_Request request = MPI_REQUEST_NULL;
    assert_mpi(MPI_Irecv(FACE(in), job.peer, 0, job.comm, &request));
    assert_mpi(MPI_Request_free(&request));
    assert_mpi(MPI_Isend(FACE(out), job.peer, 0, job.comm, &request));
    assert_mpi(MPI_Request_free(&request));
    assert_true(request == MPI_REQUEST_NULL);
    assert_mpi(MPI_Sendrecv(NULL, 0, MPI_INT, job.peer, 0, NULL, 0, MPI_INT, job.peer, 0, job.comm,
                            MPI_STATUS_IGNORE));
    face_finish(&in, SMALL, 0);
    assert_mpi(MPI_Barrier(job.comm));
    face_free(&out);
}

static void freed_requests_finish_by_disconnect(void **state)
{
    (void)state;
    struct face out = face_to_send(LARGE, 0);
    struct face in = face_to_receive(LARGE);
    MPI_Comm comm = MPI_COMM_NULL;
    assert_mpi(MPI_Comm_dup(job.comm, &comm));
    exchange_and_let_go(&out, &in, comm);
    assert_mpi(MPI_Comm_disconnect(&comm));
    face_finish(&in, LARGE, 0);
    face_free(&out);
}

static bool cancel_and_wait(MPI_Request *request)
{
    MPI_Status status;
    int is_cancelled = 0;
    assert_mpi(MPI_Cancel(request));
    assert_mpi(MPI_Wait(request, &status));
    assert_mpi(MPI_Test_cancelled(&status, &is_cancelled));
    return is_cancelled;
}

static void a_cancel_wins_or_loses_and_says_which(void **state)
{
    (void)state;
    struct face out = face_to_send(SMALL, 0);
    struct face in = face_to_receive(SMALL);
    MPI_Request receive = MPI_REQUEST_NULL;
    assert_mpi(MPI_Irecv(FACE(in), job.peer, 99, job.comm, &receive));
    assert_true(cancel_and_wait(&receive));
    face_expect(&in, 0, 0);

    MPI_Request send = MPI_REQUEST_NULL;
    assert_mpi(MPI_Irecv(FACE(in), job.peer, 0, job.comm, &receive));
    assert_mpi(MPI_Barrier(job.comm));
    assert_mpi(MPI_Isend(FACE(out), job.peer, 0, job.comm, &send));
    assert_false(cancel_and_wait(&send));
    assert_mpi(MPI_Sendrecv(NULL, 0, MPI_INT, job.peer, 0, NULL, 0, MPI_INT, job.peer, 0, job.comm,
                            MPI_STATUS_IGNORE));
    assert_false(cancel_and_wait(&receive));
    face_finish(&in, SMALL, 0);
    face_free(&out);
}

static void persistent_requests_pack_at_each_start(void **state)
{
    (void)state;
    struct face out = face_to_send(LARGE, 0);
    struct face in = face_to_receive(LARGE);
    MPI_Request requests[2];
    assert_mpi(MPI_Recv_init(FACE(in), job.peer, 0, job.comm, &requests[0]));
    assert_mpi(MPI_Ssend_init(FACE(out), job.peer, 0, job.comm, &requests[1]));
    const MPI_Request handles[2] = {requests[0], requests[1]};
    for (int round = 1; round <= 3; round++) {
        MPI_Status status;
        int is_done = 0;
        assert_mpi(MPI_Test(&requests[0], &is_done, &status));
        assert_true(is_done);
        assert_int_equal(status.MPI_SOURCE, MPI_ANY_SOURCE);
        face_rewrite(&out, round);
        assert_mpi(MPI_Startall(2, requests));
        assert_mpi(MPI_Wait(&requests[0], &status));
        assert_int_equal(count_of(&status, in.type), 1);
        assert_mpi(MPI_Waitall(2, requests, MPI_STATUSES_IGNORE));
        assert_memory_equal(requests, handles, sizeof handles);
        face_expect(&in, LARGE, round);
    }
    for (int i = 0; i < 2; i++)
        assert_mpi(MPI_Request_free(&requests[i]));
    face_free(&in);
    face_free(&out);
}

static const struct CMUnitTest list[] = {
    cmocka_unit_test(all_forms_serve_mixed_arrays),
    cmocka_unit_test(any_forms_keep_indices_and_end_undefined),
    cmocka_unit_test(some_forms_keep_indices_and_end_undefined),
#if MPI_VERSION > 4 || (MPI_VERSION == 4 && MPI_SUBVERSION >= 1)
    cmocka_unit_test(statuses_of_arrays_complete_nothing),
#endif
    cmocka_unit_test(testall_completes_all_or_nothing),
    cmocka_unit_test(a_failure_in_an_array_is_in_its_status),
    cmocka_unit_test(handles_are_distinct_and_survive_fortran),
    cmocka_unit_test(freed_requests_still_finish),
    cmocka_unit_test(freed_requests_finish_by_disconnect),
    cmocka_unit_test(a_cancel_wins_or_loses_and_says_which),
    cmocka_unit_test(persistent_requests_pack_at_each_start),
};
const struct cases request_cases = CASES(list);
