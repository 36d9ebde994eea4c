/* MPI_THREAD_MULTIPLE. */
#include "shim/job.h"

#include <pthread.h>
#include <unistd.h>

enum { THREADS = 3, ROUNDS = 4 };

static void *exchange(void *argument)
{
    const int tag = (int)(intptr_t)argument;
    for (int round = 0; round < ROUNDS; round++) {
        const int salt = tag * ROUNDS + round;
        struct face out = face_to_send(round ? SMALL + salt : LARGE, salt);
        struct face in = face_to_receive(out.count);
        MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
        assert_mpi(MPI_Isend(FACE(out), job.peer, tag, job.comm, &requests[0]));
        assert_mpi(round % 2 ? MPI_Recv(FACE(in), job.peer, tag, job.comm, MPI_STATUS_IGNORE)
                             : MPI_Irecv(FACE(in), job.peer, tag, job.comm, &requests[1]));
        assert_mpi(MPI_Waitall(2, requests, MPI_STATUSES_IGNORE));
        face_finish(&in, out.count, salt);
        face_free(&out);
    }
    return NULL;
}

static void threads_exchange_at_once(void **state)
{
    (void)state;
    pthread_t threads[THREADS];
    for (intptr_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, exchange, (void *)i), 0);
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_join(threads[i], NULL), 0);
}

static void *receive(void *face)
{
    assert_mpi(MPI_Recv(FACE(*(struct face *)face), job.peer, 0, job.comm, MPI_STATUS_IGNORE));
    return NULL;
}

/* The sleep only makes it likely that the receive blocks first, which is the harder order. */
static void a_send_is_not_held_back_while_another_thread_blocks(void **state)
{
    (void)state;
    struct face out = face_to_send(SMALL, 0);
    struct face in = face_to_receive(SMALL);
    pthread_t receiver;
    MPI_Request send = MPI_REQUEST_NULL;
    assert_int_equal(pthread_create(&receiver, NULL, receive, &in), 0);
    usleep(20000);
    assert_mpi(MPI_Isend(FACE(out), job.peer, 0, job.comm, &send));
    assert_int_equal(pthread_join(receiver, NULL), 0);
    assert_mpi(MPI_Wait(&send, MPI_STATUS_IGNORE));
    face_finish(&in, SMALL, 0);
    face_free(&out);
}

static const struct CMUnitTest list[] = {
    cmocka_unit_test(threads_exchange_at_once),
    cmocka_unit_test(a_send_is_not_held_back_while_another_thread_blocks),
};
const struct cases thread_cases = CASES(list);
