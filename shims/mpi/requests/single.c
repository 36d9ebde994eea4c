/* The calls on one request. An inactive request of ours is to them as MPI_REQUEST_NULL is. */
#include "deferred.h"
#include "orphans.h"
#include "progress.h"

static bool is_inactive(const struct request *request)
{
    shim_lock();
    const bool answer = request->stage == STAGE_INACTIVE;
    shim_unlock();
    return answer;
}

static int give_empty_status(MPI_Status *status)
{
    MPI_Request none = MPI_REQUEST_NULL;
    return REAL(Wait)(&none, status);
}

SHIM_CALL(Wait, (MPI_Request * request, MPI_Status *status), (request, status))
{
    deferred_flush();
    struct request *ours = request_find(request);
    if (!ours)
        return REAL(Wait)(request, status);
    shim_took(call, 0);
    if (is_inactive(ours) || !status_is_valid(status))
        return give_empty_status(status);
    while (!request_advance(ours))
        shim_pause();
    return request_retire(ours, request, status);
}

SHIM_CALL(Test, (MPI_Request * request, int *flag, MPI_Status *status), (request, flag, status))
{
    deferred_poll();
    struct request *ours = request_find(request);
    if (!ours || !flag || !status_is_valid(status))
        return REAL(Test)(request, flag, status);
    shim_took(call, 0);
    *flag = true;
    if (is_inactive(ours))
        return give_empty_status(status);
    *flag = request_advance(ours);
    return *flag ? request_retire(ours, request, status) : MPI_SUCCESS;
}

SHIM_CALL(Request_get_status, (MPI_Request request, int *flag, MPI_Status *status),
          (request, flag, status))
{
    deferred_poll();
    struct request *ours = request_find(&request);
    if (!ours || !flag || !status_is_valid(status))
        return REAL(Request_get_status)(request, flag, status);
    shim_took(call, 0);
    *flag = true;
    if (is_inactive(ours))
        return give_empty_status(status);
    *flag = request_advance(ours);
    if (*flag)
        status_copy(&ours->status, status);
    return MPI_SUCCESS;
}

SHIM_CALL(Request_free, (MPI_Request * request), (request))
{
    struct request *ours = request_find(request);
    if (!ours)
        return REAL(Request_free)(request);
    shim_took(call, 0);
    request_withdraw(ours);
    *request = MPI_REQUEST_NULL;
    if (is_inactive(ours))
        request_destroy(ours);
    else
        orphans_adopt(ours);
    return MPI_SUCCESS;
}

/* Once MPI has finished, the cancel has lost the race. Otherwise MPI decides. */
static int cancel(struct request *request)
{
    const bool is_mpis = request->stage == STAGE_POSTED || request->stage == STAGE_INACTIVE;
    return is_mpis ? REAL(Cancel)(&request->native) : MPI_SUCCESS;
}

SHIM_CALL(Cancel, (MPI_Request * request), (request))
{
    struct request *ours = request_find(request);
    if (!ours)
        return REAL(Cancel)(request);
    shim_took(call, 0);
    if (ours->kind == REQUEST_SEND)
        deferred_flush_to(ours->message.envelope.comm, ours->message.envelope.peer);
    shim_lock();
    const int code = cancel(ours);
    shim_unlock();
    return code;
}
