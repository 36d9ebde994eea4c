/*
 * An unmodified MPI program, for two ranks. On the host every case holds with and without the shim,
 * so MPI itself vouches for what they expect. The argument "multiple" asks for threads.
 */
#include "shim/job.h"

static int run(const char *name, struct cases cases)
{
    return _cmocka_run_group_tests(name, cases.list, cases.count, NULL, NULL);
}

/* A library may communicate while MPI_Finalize deletes its attribute. */
static int exchange_in_finalize(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)value, (void)state;
    struct face out = face_to_send(SMALL, 1);
    struct face in = face_to_receive(SMALL);
    assert_mpi(
        MPI_Sendrecv(FACE(out), job.peer, 1, FACE(in), job.peer, 1, job.comm, MPI_STATUS_IGNORE));
    face_finish(&in, SMALL, 1);
    face_free(&out);
    return MPI_SUCCESS;
}

static void freed_requests_finish_by_finalize(void)
{
    struct face out = face_to_send(LARGE, 2);
    struct face in = face_to_receive(LARGE);
    exchange_and_let_go(&out, &in, job.comm);
    MPI_Type_free(&in.type);
    MPI_Type_free(&out.type);
    assert_mpi(MPI_Finalize());
    face_finish(&in, LARGE, 2);
    face_free(&out);
}

int main(int argc, char **argv)
{
    const bool is_threaded = argc > 1 && strcmp(argv[1], "multiple") == 0;
    job_open(is_threaded ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE);
    int key = MPI_KEYVAL_INVALID;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, exchange_in_finalize, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);

    int failures = run("order", order_cases) + run("requests", request_cases);
    if (is_threaded)
        failures += run("threads", thread_cases);
    else
        failures +=
            run("receives", receive_cases) + run("types", type_cases) + run("calls", call_cases);
    freed_requests_finish_by_finalize();
    return failures != 0;
}
