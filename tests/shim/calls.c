/* The other calls that a buffer can reach. */
#include "shim/job.h"

static void blocking_sends_and_replace_are_handled(void **state)
{
    (void)state;
    struct face face = face_to_send(LARGE, 0);
    struct face in = face_to_receive(LARGE);
    for (int sender = 0; sender < 2; sender++) {
        if (job.rank == sender)
            assert_mpi((sender ? MPI_Ssend : MPI_Send)(FACE(face), job.peer, 0, job.comm));
        else
            assert_mpi(MPI_Recv(FACE(in), job.peer, 0, job.comm, MPI_STATUS_IGNORE));
    }
    face_finish(&in, LARGE, 0);
    MPI_Status status;
    assert_mpi(MPI_Sendrecv_replace(FACE(face), job.peer, 1, job.peer, 1, job.comm, &status));
    assert_int_equal(count_of(&status, face.type), 1);
    face_finish(&face, LARGE, 0);
}

/* They all complete before a receive is posted, in the room that MPI_Pack_size asks for. */
static void buffered_sends_are_handled(void **state)
{
    (void)state;
    struct face out = face_to_send(LARGE, 0);
    int size = 0;
    assert_mpi(MPI_Pack_size(1, out.type, job.comm, &size));
    size = 3 * (size + MPI_BSEND_OVERHEAD);
    void *room = malloc((size_t)size);
    assert_mpi(MPI_Buffer_attach(room, size));
    MPI_Request sends[2];
    assert_mpi(MPI_Bsend(FACE(out), job.peer, 0, job.comm));
    assert_mpi(MPI_Ibsend(FACE(out), job.peer, 0, job.comm, &sends[0]));
    assert_mpi(MPI_Bsend_init(FACE(out), job.peer, 0, job.comm, &sends[1]));
    assert_mpi(MPI_Start(&sends[1]));
    assert_mpi(MPI_Waitall(2, sends, MPI_STATUSES_IGNORE));
    assert_mpi(MPI_Request_free(&sends[1]));
    for (int i = 0; i < 3; i++) {
        struct face in = face_to_receive(LARGE);
        assert_mpi(MPI_Recv(FACE(in), job.peer, 0, job.comm, MPI_STATUS_IGNORE));
        face_finish(&in, LARGE, 0);
    }

    struct face in = face_to_receive(LARGE);
    assert_mpi(MPI_Irecv(FACE(in), job.peer, 0, job.comm, &sends[1]));
    assert_mpi(MPI_Buffer_detach(&room, &size));
    assert_mpi(MPI_Buffer_attach(room, size));
    assert_mpi(MPI_Ibsend(FACE(out), job.peer, 0, job.comm, &sends[0]));
    assert_mpi(MPI_Buffer_detach(&room, &size));
    assert_mpi(MPI_Waitall(2, sends, MPI_STATUSES_IGNORE));
    face_finish(&in, LARGE, 0);
    face_free(&out);
    free(room);
}

static void matched_receives_are_handled(void **state)
{
    (void)state;
    struct face out = face_to_send(SMALL, 0);
    for (int blocks = 0; blocks < 2; blocks++) {
        struct face in = face_to_receive(SMALL);
        MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
        MPI_Message message = MPI_MESSAGE_NULL;
        assert_mpi(MPI_Isend(FACE(out), job.peer, 0, job.comm, &requests[0]));
        assert_mpi(MPI_Mprobe(job.peer, 0, job.comm, &message, MPI_STATUS_IGNORE));
        assert_mpi(blocks ? MPI_Mrecv(FACE(in), &message, MPI_STATUS_IGNORE)
                          : MPI_Imrecv(FACE(in), &message, &requests[1]));
        assert_true(message == MPI_MESSAGE_NULL);
        assert_mpi(MPI_Waitall(2, requests, MPI_STATUSES_IGNORE));
        face_finish(&in, SMALL, 0);
    }
    face_free(&out);
}

enum { HEADER = 3, PACKED = HEADER + SMALL * sizeof(int) };

static void pack_send_and_unpack(char *packed)
{
    struct face out = face_to_send(SMALL, 0);
    struct face in = face_to_receive(SMALL);
    int size = 0;
    int position = 0;
    char header[HEADER] = "ab";
    assert_mpi(MPI_Pack_size(1, out.type, job.comm, &size));
    assert_mpi(MPI_Pack(header, HEADER, MPI_CHAR, packed, PACKED, &position, job.comm));
    assert_mpi(MPI_Pack(FACE(out), packed, PACKED, &position, job.comm));
    assert_int_equal(position, HEADER + size);
    assert_mpi(MPI_Sendrecv_replace(packed, PACKED, MPI_PACKED, job.peer, 0, job.peer, 0, job.comm,
                                    MPI_STATUS_IGNORE));
    position = 0;
    memset(header, 0, sizeof header);
    assert_mpi(MPI_Unpack(packed, PACKED, &position, header, HEADER, MPI_CHAR, job.comm));
    assert_mpi(MPI_Unpack(packed, PACKED, &position, FACE(in), job.comm));
    assert_int_equal(position, PACKED);
    assert_string_equal(header, "ab");
    face_finish(&in, SMALL, 0);

    position = HEADER + 1;
    if (memory_is_gpu)
        assert_class(MPI_Pack(FACE(out), packed, PACKED, &position, job.comm), MPI_ERR_BUFFER);
    face_free(&out);
}

static void pack_and_unpack_are_handled_wherever_the_bytes_go(void **state)
{
    (void)state;
    char on_host[PACKED] = "";
    pack_send_and_unpack(on_host);
    int row[SMALL];
    row_expect(memcpy(row, on_host + HEADER, sizeof row), SMALL, 0);
    char *in_memory = memory_create(on_host, PACKED);
    pack_send_and_unpack(in_memory);
    memory_destroy(in_memory);
}

static void invalid_arguments_get_mpis_own_errors(void **state)
{
    (void)state;
    struct face face = face_to_send(SMALL, 0);
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Datatype uncommitted = MPI_DATATYPE_NULL;
    MPI_Type_vector(2, 1, 2, MPI_INT, &uncommitted);
    assert_class(MPI_Isend(FACE(face), 2, 0, job.comm, &request), MPI_ERR_RANK);
    assert_class(MPI_Isend(FACE(face), job.peer, -5, job.comm, &request), MPI_ERR_TAG);
    assert_class(MPI_Send(FACE(face), 2, 0, job.comm), MPI_ERR_RANK);
    assert_class(MPI_Irecv(FACE(face), 2, 0, job.comm, &request), MPI_ERR_RANK);
    assert_class(MPI_Recv(FACE(face), 2, 0, job.comm, MPI_STATUS_IGNORE), MPI_ERR_RANK);
    assert_class(MPI_Send_init(FACE(face), 2, 0, job.comm, &request), MPI_ERR_RANK);
    assert_class(MPI_Send(face.data, -1, face.type, job.peer, 0, job.comm), MPI_ERR_COUNT);
    assert_class(MPI_Send(face.data, 1, MPI_DATATYPE_NULL, job.peer, 0, job.comm), MPI_ERR_TYPE);
    assert_class(MPI_Send(face.data, 1, uncommitted, job.peer, 0, job.comm), MPI_ERR_TYPE);
#if OMPI_MAJOR_VERSION < 5 /* from then on it does not check, and crashes */
    assert_class(MPI_Send(NULL, 1, face.type, job.peer, 0, job.comm), MPI_ERR_BUFFER);
#endif
    MPI_Type_free(&uncommitted);
    face_free(&face);
}

#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
/* MPICH 4.0's own frees a derived type too often, so a rank without the shim does it in halves. */
static void isendrecv_is_handled(void **state)
{
    (void)state;
    struct face out = face_to_send(LARGE, 0);
    struct face in = face_to_receive(LARGE);
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Status status;
    assert_mpi(
        job.has_shim
            ? MPI_Isendrecv(FACE(out), job.peer, 3, FACE(in), job.peer, 3, job.comm, &request)
            : MPI_Sendrecv(FACE(out), job.peer, 3, FACE(in), job.peer, 3, job.comm, &status));
    if (job.has_shim)
        assert_mpi(MPI_Wait(&request, &status));
    assert_int_equal(status.MPI_TAG, 3);
    face_finish(&in, LARGE, 0);
    assert_mpi(job.has_shim
                   ? MPI_Isendrecv_replace(FACE(out), job.peer, 4, job.peer, 4, job.comm, &request)
                   : MPI_Sendrecv_replace(FACE(out), job.peer, 4, job.peer, 4, job.comm, &status));
    assert_mpi(MPI_Waitall(1, &request, MPI_STATUSES_IGNORE));
    face_finish(&out, LARGE, 0);
}
#endif

#if MPI_VERSION >= 4
static void large_count_forms_are_handled(void **state)
{
    (void)state;
    struct face out = face_to_send(SMALL, 0);
    struct face in[] = {face_to_receive(SMALL), face_to_receive(SMALL), face_to_receive(SMALL)};
    MPI_Request requests[2];
    assert_mpi(MPI_Irecv_c(FACE(in[0]), job.peer, 0, job.comm, &requests[0]));
    assert_mpi(MPI_Isend_c(FACE(out), job.peer, 0, job.comm, &requests[1]));
    assert_mpi(MPI_Waitall(2, requests, MPI_STATUSES_IGNORE));
    assert_mpi(MPI_Sendrecv_c(FACE(out), job.peer, 0, FACE(in[1]), job.peer, 0, job.comm,
                              MPI_STATUS_IGNORE));
    int row[SMALL];
    MPI_Count position = 0;
    assert_mpi(MPI_Pack_c(FACE(in[1]), row, sizeof row, &position, job.comm));
    position = 0;
    assert_mpi(MPI_Unpack_c(row, sizeof row, &position, FACE(in[2]), job.comm));
    for (int i = 0; i < 3; i++)
        face_finish(&in[i], SMALL, 0);
    face_free(&out);
}
#endif

static const struct CMUnitTest list[] = {
    cmocka_unit_test(blocking_sends_and_replace_are_handled),
    cmocka_unit_test(buffered_sends_are_handled),
    cmocka_unit_test(matched_receives_are_handled),
    cmocka_unit_test(pack_and_unpack_are_handled_wherever_the_bytes_go),
    cmocka_unit_test(invalid_arguments_get_mpis_own_errors),
#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
    cmocka_unit_test(isendrecv_is_handled),
#endif
#if MPI_VERSION >= 4
    cmocka_unit_test(large_count_forms_are_handled),
#endif
};
const struct cases call_cases = CASES(list);
