/* Files, windows and local calls with GPU buffers, and sends that must not wait behind a call. */
#include "cases.h"
#include "rig.h"

#include <stdio.h>
#include <unistd.h>

enum { VECTORS = 4, VECTOR_INTS = VECTORS * 6 };

static MPI_Datatype vector;

/* Where packed int i of some vectors lies. */
static int place_in_vectors(int i)
{
    return i / 6 * 8 + i % 6 / 2 * 3 + i % 2;
}

/* The received array after the first `ints` of the vectors that `rank` sends have arrived. */
static struct snapshot with_vectors_of(int rank, int ints)
{
    struct snapshot expected = arena_filled(RECEIVED, 0);
    for (int i = 0; i < ints; i++)
        middle(&expected)[place_in_vectors(i)] = arena_value(rank, SENT, 0, place_in_vectors(i));
    return expected;
}

static int fill_arrays(void **state)
{
    (void)state;
    arena_fill(GPU, SENT, 0);
    arena_fill(GPU, RECEIVED, 0);
    return 0;
}

static MPI_File open_scratch(MPI_Comm comm, long owner)
{
    char path[64];
    snprintf(path, sizeof path, "scratch_%ld.bin", owner);
    MPI_File file = MPI_FILE_NULL;
    assert_mpi(MPI_File_open(comm, path, MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE,
                             MPI_INFO_NULL, &file));
    return file;
}

static void test_files_are_staged(void **state)
{
    MPI_File file = open_scratch(MPI_COMM_SELF, getpid());
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Status status;
    int *sent = arena(GPU, SENT);
    int *received = arena(GPU, RECEIVED);
    const struct snapshot expected = with_vectors_of(rig.rank, VECTOR_INTS);

    assert_mpi(MPI_File_write(file, sent, VECTORS / 2, vector, &status));
    assert_mpi(MPI_File_iwrite(file, sent + VECTORS / 2 * 8, VECTORS / 2, vector, &request));
    assert_mpi(MPI_Wait(&request, &status));
    int stored[VECTOR_INTS];
    assert_mpi(MPI_File_read_at(file, 0, stored, VECTOR_INTS, MPI_INT, &status));
    for (int i = 0; i < VECTOR_INTS; i++)
        assert_int_equal(stored[i], arena_value(rig.rank, SENT, 0, place_in_vectors(i)));

    assert_mpi(MPI_File_read_at_all(file, 0, received, VECTORS, vector, &status));
    assert_arena(GPU, RECEIVED, &expected, "MPI_File_read_at_all");

    fill_arrays(state);
    assert_mpi(MPI_File_iread_at(file, 0, received, VECTORS, vector, &request));
    assert_mpi(MPI_Wait(&request, &status));
    assert_arena(GPU, RECEIVED, &expected, "MPI_File_iread_at");

    /* A read past the end leaves the rest of the buffer alone. */
    fill_arrays(state);
    int count = 0;
    struct snapshot shorter = arena_filled(RECEIVED, 0);
    memcpy(middle(&shorter), stored, sizeof stored);
    assert_mpi(MPI_File_read_at(file, 0, received, 2 * VECTOR_INTS, MPI_INT, &status));
    MPI_Get_count(&status, MPI_INT, &count);
    assert_int_equal(count, VECTOR_INTS);
    assert_arena(GPU, RECEIVED, &shorter, "a short read");
    assert_mpi(MPI_File_close(&file));
}

static long pid_of_rank_0(void)
{
    long pid = getpid();
    MPI_Bcast(&pid, 1, MPI_LONG, 0, MPI_COMM_WORLD);
    return pid;
}

/* MPICH does these in the background, and only while their requests are tested. */
static void test_contiguous_file_requests_advance(void **state)
{
    (void)state;
    MPI_File file = open_scratch(MPI_COMM_SELF, getpid());
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Status status;
    int count = 0;
    assert_mpi(MPI_File_iwrite_at(file, 0, arena(GPU, SENT), 2, MPI_INT, &request));
    assert_mpi(MPI_Wait(&request, &status));
    assert_mpi(MPI_File_iread_at(file, 0, arena(GPU, RECEIVED), 2, MPI_INT, &request));
    assert_mpi(MPI_Waitall(1, &request, &status));
    MPI_Get_count(&status, MPI_INT, &count);
    assert_int_equal(count, 2);
    const struct snapshot expected = with_vectors_of(rig.rank, 2);
    assert_arena(GPU, RECEIVED, &expected, "MPI_File_iread_at");
    assert_mpi(MPI_File_close(&file));
}

/* The ranks' ints alternate in the file, so that MPI exchanges them, in types with gaps. */
static MPI_File open_interleaved(void)
{
    MPI_File file = open_scratch(MPI_COMM_WORLD, pid_of_rank_0());
    MPI_Datatype view = MPI_DATATYPE_NULL;
    MPI_Type_create_resized(MPI_INT, 0, rig.ranks * (MPI_Aint)sizeof(int), &view);
    MPI_Type_commit(&view);
    assert_mpi(MPI_File_set_view(file, rig.rank * (MPI_Offset)sizeof(int), MPI_INT, view, "native",
                                 MPI_INFO_NULL));
    MPI_Type_free(&view);
    return file;
}

static void test_collective_file_requests_advance(void **state)
{
    (void)state;
    MPI_File file = open_interleaved();
    MPI_Request request = MPI_REQUEST_NULL;
    assert_mpi(MPI_File_iwrite_at_all(file, 0, arena(GPU, SENT), VECTORS, vector, &request));
    assert_mpi(MPI_Wait(&request, MPI_STATUS_IGNORE));
    MPI_File_sync(file);
    MPI_Barrier(MPI_COMM_WORLD);
    assert_mpi(MPI_File_iread_at_all(file, 0, arena(GPU, RECEIVED), VECTORS, vector, &request));
    assert_mpi(MPI_Wait(&request, MPI_STATUS_IGNORE));
    const struct snapshot expected = with_vectors_of(rig.rank, VECTOR_INTS);
    assert_arena(GPU, RECEIVED, &expected, "MPI_File_iread_at_all");
    assert_mpi(MPI_File_close(&file));
}

/* The last rank sends only after a write that needs rank 0, which waits for both at once. */
static void test_waitall_advances_the_requests_of_mpi_too(void **state)
{
    (void)state;
    MPI_File file = open_interleaved();
    const int last = rig.ranks - 1;
    int *received = arena(GPU, RECEIVED);
    MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    assert_mpi(
        MPI_File_iwrite_at_all(file, 0, arena(HOST, SENT), VECTOR_INTS, MPI_INT, &requests[0]));
    if (rig.rank == 0)
        assert_mpi(MPI_Irecv(received, VECTORS, vector, last, 0, MPI_COMM_WORLD, &requests[1]));
    MPI_Status statuses[2];
    assert_mpi(MPI_Waitall(2, requests, statuses));
    if (rig.rank == last)
        assert_mpi(MPI_Send(arena(GPU, SENT), VECTORS, vector, 0, 0, MPI_COMM_WORLD));
    const struct snapshot expected = with_vectors_of(last, rig.rank == 0 ? VECTOR_INTS : 0);
    assert_arena(GPU, RECEIVED, &expected, "MPI_Waitall");
    assert_mpi(MPI_File_close(&file));
}

static void test_local_reduction_is_staged(void **state)
{
    (void)state;
    struct snapshot expected = arena_filled(RECEIVED, 0);
    for (int i = 0; i < 9; i++)
        middle(&expected)[i + 1] += arena_value(rig.rank, SENT, 0, i);
    assert_mpi(MPI_Reduce_local(arena(GPU, SENT), arena(GPU, RECEIVED) + 1, 9, MPI_INT, MPI_SUM));
    assert_arena(GPU, RECEIVED, &expected, "MPI_Reduce_local");
}

static void test_external_form_is_staged(void **state)
{
    (void)state;
    enum { BEFORE = 100, ROOM = 2 * BEFORE * sizeof(int), START = 2 * sizeof(int) };
    int *packed = arena(GPU, RECEIVED) - 3 * BEFORE;
    struct snapshot expected = with_vectors_of(rig.rank, VECTOR_INTS);
    for (int i = 0; i < VECTOR_INTS; i++) {
        const uint32_t value = arena_value(rig.rank, SENT, 0, place_in_vectors(i));
        const unsigned char big_endian[] = {value >> 24, value >> 16, value >> 8, value};
        memcpy(middle(&expected) - 3 * BEFORE + 2 + i, big_endian, sizeof big_endian);
    }
    MPI_Aint position = START;
    assert_mpi(MPI_Pack_external("external32", arena(GPU, SENT), VECTORS, vector, packed, ROOM,
                                 &position));
    assert_int_equal(position, START + VECTOR_INTS * sizeof(int));
    position = START;
    assert_mpi(MPI_Unpack_external("external32", packed, ROOM, &position, arena(GPU, RECEIVED),
                                   VECTORS, vector));
    assert_arena(GPU, RECEIVED, &expected, "the external form");
}

static void refuse_one_sided_calls(int *gpu)
{
    MPI_Win win = MPI_WIN_NULL;
    MPI_Request request = MPI_REQUEST_NULL;
    int *exposed = NULL;
    int host = 0;
    assert_refused(MPI_Win_create, gpu, 16, 1, MPI_INFO_NULL, MPI_COMM_SELF, &win);
    assert_mpi(MPI_Win_allocate(sizeof(int), 1, MPI_INFO_NULL, MPI_COMM_SELF, &exposed, &win));
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    *exposed = 42;
    MPI_Win_lock_all(0, win);
    assert_refused(MPI_Win_attach, win, gpu, 16);
    assert_refused(MPI_Put, gpu, 1, MPI_INT, 0, 0, 1, MPI_INT, win);
    assert_refused(MPI_Rget, gpu, 1, MPI_INT, 0, 0, 1, MPI_INT, win, &request);
    assert_refused(MPI_Accumulate, gpu, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_SUM, win);
    assert_refused(MPI_Get_accumulate, &host, 1, MPI_INT, gpu, 1, MPI_INT, 0, 0, 1, MPI_INT,
                   MPI_SUM, win);
    assert_refused(MPI_Fetch_and_op, gpu, &host, MPI_INT, 0, 0, MPI_SUM, win);
    assert_refused(MPI_Compare_and_swap, &host, gpu, exposed, MPI_INT, 0, 0, win);

    /* These do not use their GPU buffers. */
    assert_mpi(MPI_Put(gpu, 1, MPI_INT, MPI_PROC_NULL, 0, 1, MPI_INT, win));
    assert_mpi(MPI_Fetch_and_op(gpu, &host, MPI_INT, 0, 0, MPI_NO_OP, win));
    MPI_Win_unlock_all(win);
    assert_int_equal(host, 42);
    MPI_Win_free(&win);
}

/* One element has an int on the host and one on the GPU. */
static void refuse_a_type_in_two_places(int *gpu)
{
    MPI_Aint addresses[2];
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Get_address(arena(HOST, SENT), &addresses[0]);
    MPI_Get_address(gpu, &addresses[1]);
    MPI_Type_create_hindexed_block(2, 1, addresses, MPI_INT, &type);
    MPI_Type_commit(&type);
    assert_refused(MPI_Alltoall, MPI_BOTTOM, 1, type, arena(HOST, RECEIVED), 2, MPI_INT,
                   MPI_COMM_SELF);
    MPI_Type_free(&type);
}

static void set_handlers(MPI_Errhandler handler)
{
    MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
}

static void test_the_rest_is_refused_by_name(void **state)
{
    (void)state;
    if (!rig.has_gpu)
        return;
    int *gpu = arena(GPU, RECEIVED);
    set_handlers(MPI_ERRORS_RETURN);
    refuse_one_sided_calls(gpu);
    refuse_a_type_in_two_places(gpu);
    assert_refused(MPI_Buffer_attach, gpu, 1024);
#if MPI_VERSION >= 4
    MPI_Request request = MPI_REQUEST_NULL;
    assert_refused(MPI_Psend_init, gpu, 2, 2, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_INFO_NULL,
                   &request);
    assert_refused(MPI_Precv_init, gpu, 2, 2, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_INFO_NULL,
                   &request);
#endif
    MPI_File file = open_scratch(MPI_COMM_SELF, getpid());
    assert_refused(MPI_File_write_all_begin, file, gpu, 1, MPI_INT);
    assert_refused(MPI_File_read_at_all_begin, file, 0, gpu, 1, vector);
    MPI_File_close(&file);
    set_handlers(MPI_ERRORS_ARE_FATAL);

    const struct snapshot untouched = arena_filled(RECEIVED, 0);
    assert_arena(GPU, RECEIVED, &untouched, "refusals");
}

static void test_bad_arguments_get_the_errors_of_mpi(void **state)
{
    (void)state;
    int *sent = arena(GPU, SENT);
    int *received = arena(GPU, RECEIVED);
    int class = 0;
    set_handlers(MPI_ERRORS_RETURN);
    MPI_Error_class(MPI_Alltoall(sent, -1, vector, received, 1, vector, MPI_COMM_SELF), &class);
    assert_int_equal(class, MPI_ERR_COUNT);
    MPI_Error_class(MPI_Bcast(received, 1, MPI_DATATYPE_NULL, 0, MPI_COMM_SELF), &class);
    assert_int_equal(class, MPI_ERR_TYPE);
    MPI_Error_class(MPI_Bcast(received, 1, vector, 5, MPI_COMM_SELF), &class);
    assert_int_equal(class, MPI_ERR_ROOT);
    MPI_Error_class(MPI_Allreduce(sent, received, 1, MPI_INT, MPI_SUM, MPI_COMM_NULL), &class);
    assert_int_equal(class, MPI_ERR_COMM);
    set_handlers(MPI_ERRORS_ARE_FATAL);

    const struct snapshot untouched = arena_filled(RECEIVED, 0);
    assert_arena(GPU, RECEIVED, &untouched, "failed calls");
}

/* Rank 0 starts a send that the shim defers, and the last rank receives it before it goes on. */
static MPI_Request start_send(MPI_Comm comm)
{
    MPI_Request request = MPI_REQUEST_NULL;
    if (rig.rank == 0)
        assert_mpi(MPI_Isend(arena(GPU, SENT), VECTORS, vector, rig.ranks - 1, 7, comm, &request));
    if (rig.rank == rig.ranks - 1) {
        const struct snapshot expected = with_vectors_of(0, VECTOR_INTS);
        arena_fill(HOST, RECEIVED, 0);
        assert_mpi(MPI_Recv(arena(HOST, RECEIVED), VECTORS, vector, 0, 7, comm, MPI_STATUS_IGNORE));
        assert_arena(HOST, RECEIVED, &expected, "a deferred send");
    }
    return request;
}

/* If the call kept the send back, it would wait for ever. */
#define BEHIND_A_SEND(comm, call)                                                                  \
    do {                                                                                           \
        MPI_Request request = start_send(comm);                                                    \
        call;                                                                                      \
        assert_mpi(MPI_Wait(&request, MPI_STATUS_IGNORE));                                         \
    } while (0)

static void test_sends_go_before_collectives(void **state)
{
    (void)state;
    MPI_Comm world = MPI_COMM_WORLD;
    MPI_Comm made = MPI_COMM_NULL;
    long value = rig.rank;
    BEHIND_A_SEND(world, MPI_Barrier(world));
    BEHIND_A_SEND(world, MPI_Bcast(&value, 1, MPI_LONG, rig.ranks - 1, world));
    BEHIND_A_SEND(world, MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_LONG, MPI_SUM, world));
    assert_int_equal(value, (rig.ranks - 1) * rig.ranks);

    BEHIND_A_SEND(world, MPI_Comm_dup(world, &made));
    BEHIND_A_SEND(made, MPI_Comm_free(&made));
    BEHIND_A_SEND(world, MPI_Comm_split(world, 0, 0, &made));
    BEHIND_A_SEND(world, MPI_Comm_disconnect(&made));
    BEHIND_A_SEND(world, MPI_Cart_create(world, 1, &rig.ranks, (int[]){0}, 0, &made));
    MPI_Comm_free(&made);
}

static void test_sends_go_before_windows_and_files(void **state)
{
    (void)state;
    MPI_Comm world = MPI_COMM_WORLD;
    MPI_Win win = MPI_WIN_NULL;
    int *exposed = NULL;
    BEHIND_A_SEND(world, MPI_Win_allocate(sizeof(int), 1, MPI_INFO_NULL, world, &exposed, &win));
    BEHIND_A_SEND(world, MPI_Win_fence(0, win));
    BEHIND_A_SEND(world, MPI_Win_free(&win));

    const long owner = pid_of_rank_0();
    MPI_File file = MPI_FILE_NULL;
    BEHIND_A_SEND(world, file = open_scratch(world, owner));
    BEHIND_A_SEND(world, MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL));
    BEHIND_A_SEND(world, assert_mpi(MPI_File_write_at_all(file, rig.rank, &rig.rank, 1, MPI_INT,
                                                          MPI_STATUS_IGNORE)));
    BEHIND_A_SEND(world, MPI_File_close(&file));
}

int test_other_calls(void)
{
    vector = make_vector();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(test_files_are_staged, fill_arrays),
        cmocka_unit_test_setup(test_contiguous_file_requests_advance, fill_arrays),
        cmocka_unit_test_setup(test_collective_file_requests_advance, fill_arrays),
        cmocka_unit_test_setup(test_waitall_advances_the_requests_of_mpi_too, fill_arrays),
        cmocka_unit_test_setup(test_local_reduction_is_staged, fill_arrays),
        cmocka_unit_test_setup(test_external_form_is_staged, fill_arrays),
        cmocka_unit_test_setup(test_the_rest_is_refused_by_name, fill_arrays),
        cmocka_unit_test_setup(test_bad_arguments_get_the_errors_of_mpi, fill_arrays),
        cmocka_unit_test_setup(test_sends_go_before_collectives, fill_arrays),
        cmocka_unit_test_setup(test_sends_go_before_windows_and_files, fill_arrays),
    };
    const int failures = cmocka_run_group_tests_name("other calls", tests, NULL, NULL);
    MPI_Type_free(&vector);
    return failures;
}
