/* Messages that are not of the size of their receive. */
#include "shim/job.h"

#include <sys/mman.h>

/* Returns the receive's error code. */
static int receive_row(int ints, void *base, int count, MPI_Datatype type, bool blocks,
                       MPI_Status *status)
{
    int *row = row_to_send(ints + 1, 0);
    MPI_Request send = MPI_REQUEST_NULL;
    MPI_Request receive = MPI_REQUEST_NULL;
    assert_mpi(MPI_Isend(row, ints, MPI_INT, job.peer, 5, job.comm, &send));
    if (!blocks)
        assert_mpi(MPI_Irecv(base, count, type, job.peer, 5, job.comm, &receive));
    const int code = blocks ? MPI_Recv(base, count, type, job.peer, 5, job.comm, status)
                            : MPI_Wait(&receive, status);
    assert_mpi(MPI_Wait(&send, MPI_STATUS_IGNORE));
    free(row);
    return code;
}

static void a_short_message_fills_only_its_bytes(void **state)
{
    (void)state;
    for (int blocks = 0; blocks < 2; blocks++) {
        for (int ints = 0; ints < SMALL; ints += 7) {
            struct face in = face_to_receive(SMALL);
            assert_mpi(receive_row(ints, FACE(in), blocks, MPI_STATUS_IGNORE));
            face_finish(&in, ints, 0);
        }
    }
}

static void a_long_message_is_still_truncated(void **state)
{
    (void)state;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN); /* MPICH may report it there */
    for (int blocks = 0; blocks < 2; blocks++) {
        struct face in = face_to_receive(SMALL);
        int found[2 * SMALL];
        assert_class(receive_row(SMALL + 1, FACE(in), blocks, MPI_STATUS_IGNORE), MPI_ERR_TRUNCATE);
        memory_read(found, in.data, sizeof found);
        for (int i = 1; i < 2 * SMALL; i += 2)
            assert_int_equal(found[i], GAP);
        face_free(&in);
    }
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
}

static void the_status_counts_in_the_programs_type(void **state)
{
    (void)state;
    for (int ints = SMALL - 1; ints <= SMALL; ints++) {
        struct face in = face_to_receive(SMALL);
        MPI_Status status = {.MPI_ERROR = 1234};
        int elements = 0;
        assert_mpi(receive_row(ints, FACE(in), ints % 2, &status));
        assert_int_equal(count_of(&status, in.type), ints == SMALL ? 1 : MPI_UNDEFINED);
        assert_mpi(MPI_Get_elements(&status, in.type, &elements));
        assert_int_equal(elements, ints);
        assert_int_equal(status.MPI_TAG, 5);
        assert_int_equal(status.MPI_SOURCE, job.peer);
        assert_true(status.MPI_ERROR == 1234 || !job.has_shim);
        face_finish(&in, ints, 0);
    }
}

/* It is on the host, where no page of it is touched but the first. */
static void a_receive_may_have_room_for_more_than_2_gib(void **state)
{
    (void)state;
    enum { BLOCK = (1 << 28) + 1 };
    const size_t bytes = (2 * (size_t)BLOCK + 1) * sizeof(int);
    int *room = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    require(room != MAP_FAILED, "no addresses");
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Type_vector(2, BLOCK, BLOCK + 1, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Status status;
    assert_mpi(receive_row(SMALL, room, 1, type, false, &status));
    assert_int_equal(count_of(&status, MPI_INT), SMALL);
    row_expect(room, SMALL, 0);
    assert_int_equal(room[SMALL], 0);
    MPI_Type_free(&type);
    munmap(room, bytes);
}

static const struct CMUnitTest list[] = {
    cmocka_unit_test(a_short_message_fills_only_its_bytes),
    cmocka_unit_test(a_long_message_is_still_truncated),
    cmocka_unit_test(the_status_counts_in_the_programs_type),
    cmocka_unit_test(a_receive_may_have_room_for_more_than_2_gib),
};
const struct cases receive_cases = CASES(list);
