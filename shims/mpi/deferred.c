/*
 * A deferred send is a persistent request that has not been started. So MPI has checked its
 * arguments in the program's own call, and keeps its communicator and its datatype alive.
 */
#include "deferred.h"

#include "progress.h"

static struct request_queue queue = TAILQ_HEAD_INITIALIZER(queue);
static int64_t queued_bytes;

static const struct request *first_to(MPI_Comm comm, int peer)
{
    const struct request *send = TAILQ_FIRST(&queue);
    while (send && peer != MPI_ANY_SOURCE &&
           (send->message.envelope.peer != peer || send->message.envelope.comm != comm))
        send = TAILQ_NEXT(send, in_stage);
    return send;
}

bool deferred_holds(MPI_Comm comm, int peer)
{
    shim_lock();
    const bool holds = first_to(comm, peer) != NULL;
    shim_unlock();
    return holds;
}

/* A thread that blocks inside MPI would never hand the send over, and this one may wait for it. */
void deferred_add(struct request *send)
{
    shim_lock();
    send->stage = STAGE_DEFERRED;
    TAILQ_INSERT_TAIL(&queue, send, in_stage);
    queued_bytes += message_packed_bytes(&send->message);
    const bool is_full =
        ++shim.deferred >= DEFERRED_MOST_SENDS || queued_bytes >= DEFERRED_MOST_BYTES;
    shim_unlock();
    if (is_full || !shim.defers || shim.callers > 1)
        deferred_flush();
}

/* The count falls only once MPI has the send, since other threads overtake it on seeing 0. */
static void start_if_packed(struct request *send)
{
    struct message *message = &send->message;
    bool is_packed = true;
    int code = MPI_SUCCESS;
    if (message_is_taken(message))
        code = shim_check(message->call, message->envelope.comm,
                          staging_test(&message->staging, &is_packed));
    if (!is_packed)
        return;
    TAILQ_REMOVE(&queue, send, in_stage);
    request_posted(send, code ? code : REAL(Start)(&send->native));
    queued_bytes -= message_packed_bytes(message);
    shim.deferred--;
}

void deferred_advance(void)
{
    shim_lock();
    for (struct request *send = TAILQ_FIRST(&queue), *next = NULL; send; send = next) {
        next = TAILQ_NEXT(send, in_stage);
        if (first_to(send->message.envelope.comm, send->message.envelope.peer) == send)
            start_if_packed(send);
    }
    shim_unlock();
}

/* The probe finds nothing. It lets MPI move the sends that have started, during later packs. */
void deferred_drain(MPI_Comm comm, int peer)
{
    if (!deferred_holds(comm, peer))
        return;
    for (deferred_advance(); deferred_holds(comm, peer); deferred_advance()) {
        int is_found = 0;
        REAL(Iprobe)(0, 0, shim.quiet_comm, &is_found, MPI_STATUS_IGNORE);
        shim_pause();
    }
}
