#include "orphans.h"

#include "progress.h"

#include <stdio.h>

static struct request_queue sends = TAILQ_HEAD_INITIALIZER(sends);
static struct request_queue receives = TAILQ_HEAD_INITIALIZER(receives); /* and collectives */

void orphans_adopt(struct request *request)
{
    struct request_queue *queue = request->kind == REQUEST_SEND ? &sends : &receives;
    shim_lock();
    TAILQ_INSERT_TAIL(queue, request, in_orphans);
    shim.orphans++;
    shim_unlock();
}

static bool bury_if_finished(struct request_queue *queue, struct request *request)
{
    request_poll_mpi(request);
    if (!request_poll_gpu(request))
        return false;
    TAILQ_REMOVE(queue, request, in_orphans);
    request_destroy(request);
    shim.orphans--;
    return true;
}

/* Only memory depends on these, and there may be thousands, so stop at the first that is busy. */
static void settle_sends(void)
{
    struct request *send = TAILQ_FIRST(&sends);
    while (send && bury_if_finished(&sends, send))
        send = TAILQ_FIRST(&sends);
    if (send) {
        TAILQ_REMOVE(&sends, send, in_orphans);
        TAILQ_INSERT_TAIL(&sends, send, in_orphans);
    }
}

/* Returns whether a GPU is still unpacking one. */
static bool settle_receives(void)
{
    bool is_unpacking = false;
    for (struct request *request = TAILQ_FIRST(&receives), *next = NULL; request; request = next) {
        next = TAILQ_NEXT(request, in_orphans);
        if (!bury_if_finished(&receives, request))
            is_unpacking |= request->stage == STAGE_UNPACKING;
    }
    return is_unpacking;
}

void orphans_settle(void)
{
    for (bool is_unpacking = true; is_unpacking;) {
        shim_lock();
        settle_sends();
        is_unpacking = settle_receives();
        shim_unlock();
    }
}

static bool has_one_on(const struct request_queue *queue, MPI_Comm comm)
{
    shim_lock();
    const struct request *request = TAILQ_FIRST(queue);
    while (request && request->message.envelope.comm != comm)
        request = TAILQ_NEXT(request, in_orphans);
    shim_unlock();
    return request != NULL;
}

void orphans_await(MPI_Comm comm)
{
    for (; has_one_on(&sends, comm) || has_one_on(&receives, comm); shim_pause())
        orphans_settle();
}

static void leave_to_mpi(struct request_queue *queue)
{
    for (struct request *request = TAILQ_FIRST(queue); request;
         request = TAILQ_NEXT(request, in_orphans))
        if (request->native != MPI_REQUEST_NULL)
            REAL(Request_free)(&request->native);
    TAILQ_INIT(queue);
}

void orphans_drain(void)
{
    const double deadline = REAL(Wtime)() + ORPHANS_PATIENCE_SECONDS;
    while (shim.orphans && REAL(Wtime)() < deadline)
        orphans_settle();
    if (!TAILQ_EMPTY(&receives))
        fputs(
            "sluice: MPI_Finalize: a freed receive has no message yet, and will not be unpacked\n",
            stderr);
    leave_to_mpi(&sends);
    leave_to_mpi(&receives);
    shim.orphans = 0;
}
