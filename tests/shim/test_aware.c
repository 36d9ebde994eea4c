/* The routes on a CUDA-aware MPI. */
#include "shim/aware_mpi.h"
#include "shim/job.h"

#include <dlfcn.h>

static void receive_row(int salt)
{
    int *memory = row_in_memory(0);
    int row[SMALL];
    assert_mpi(MPI_Recv(memory, SMALL, MPI_INT, job.peer, 0, job.comm, MPI_STATUS_IGNORE));
    assert_ptr_equal(aware_last_received, memory);
    memory_read(row, memory, sizeof row);
    row_expect(row, SMALL, salt);
    memory_destroy(memory);
}

static void contiguous_buffers_go_untouched(void **state)
{
    (void)state;
    int *out = row_in_memory(1);
    MPI_Request send = MPI_REQUEST_NULL;
    assert_mpi(MPI_Isend(out, SMALL, MPI_INT, job.peer, 0, job.comm, &send));
    assert_ptr_equal(aware_last_sent, out);
    receive_row(1);
    assert_mpi(MPI_Wait(&send, MPI_STATUS_IGNORE));
    assert_int_equal(memory_activity().launches, 0);
    memory_destroy(out);
}

static void others_are_packed_on_the_gpu_and_are_not_overtaken(void **state)
{
    (void)state;
    struct face faces[] = {face_to_send(SMALL, 1), face_to_send(SMALL, 3)};
    struct face in = face_to_receive(SMALL);
    int *row = row_in_memory(2);
    MPI_Request sends[3];
    assert_mpi(MPI_Isend(FACE(faces[0]), job.peer, 0, job.comm, &sends[0]));
    const int64_t launches = memory_activity().launches;
    assert_mpi(MPI_Isend(row, SMALL, MPI_INT, job.peer, 0, job.comm, &sends[1]));
    assert_ptr_equal(aware_last_sent, row);
    assert_mpi(MPI_Isend(FACE(faces[1]), job.peer, 0, job.comm, &sends[2]));
    receive_row(1);
    assert_int_equal(memory_activity().launches, launches + 1);
    receive_row(2);
    assert_mpi(MPI_Recv(FACE(in), job.peer, 0, job.comm, MPI_STATUS_IGNORE));
    assert_mpi(MPI_Waitall(3, sends, MPI_STATUSES_IGNORE));
    face_finish(&in, SMALL, 3);
    face_free(&faces[0]);
    face_free(&faces[1]);
    memory_destroy(row);
}

/* It comes last, as the fault lasts. */
static void a_fault_of_the_gpu_fails_the_calls_that_need_it(void **state)
{
    (void)state;
    void (*const crash_after)(int64_t) =
        dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuda_double_crash_after");
    struct face out = face_to_send(SMALL, 1);
    MPI_Request send = MPI_REQUEST_NULL;
    assert_mpi(MPI_Isend(FACE(out), job.peer, 0, job.comm, &send));
    crash_after(0);
    assert_int_not_equal(MPI_Wait(&send, MPI_STATUS_IGNORE), MPI_SUCCESS);
    assert_true(send == MPI_REQUEST_NULL);
    assert_int_not_equal(MPI_Send(FACE(out), job.peer, 0, job.comm), MPI_SUCCESS);
}

int main(void)
{
    job_open(MPI_THREAD_SINGLE);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(contiguous_buffers_go_untouched),
        cmocka_unit_test(others_are_packed_on_the_gpu_and_are_not_overtaken),
        cmocka_unit_test(a_fault_of_the_gpu_fails_the_calls_that_need_it),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    MPI_Finalize();
    return failures;
}
