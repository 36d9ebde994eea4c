/* A persistent request packs anew at each start. */
#include "deferred.h"
#include "point_to_point/transfer.h"
#include "progress.h"

static int start(struct call *call, struct request *request)
{
    MPI_Comm comm = request->message.envelope.comm;
    if (!request->is_persistent || request->stage != STAGE_INACTIVE) {
        shim_complain(call, "the request is active, or is not persistent");
        REAL(Comm_call_errhandler)(comm, MPI_ERR_REQUEST);
        return MPI_ERR_REQUEST;
    }
    if (request->kind == REQUEST_SEND)
        return transfer_start_send(request);
    int code = MPI_SUCCESS;
    if (request->hooks && request->hooks->prologue)
        code = shim_check(call, comm, request->hooks->prologue(request->hooks));
    if (!code)
        code = REAL(Start)(&request->native);
    if (!code)
        request_posted(request, MPI_SUCCESS);
    return code;
}

/* A request of MPI's own may be a send, and does not tell to whom. */
static int start_native(MPI_Request *request)
{
    deferred_flush();
    return REAL(Start)(request);
}

SHIM_CALL(Start, (MPI_Request * request), (request))
{
    struct request *ours = request_find(request);
    if (!ours)
        return start_native(request);
    shim_took(call, message_packed_bytes(&ours->message));
    return start(call, ours);
}

static bool has_ours(int count, const MPI_Request requests[])
{
    for (int i = 0; shim.handles && requests && i < count; i++)
        if (request_find(&requests[i]))
            return true;
    return false;
}

SHIM_CALL(Startall, (int count, MPI_Request requests[]), (count, requests))
{
    if (!has_ours(count, requests)) {
        deferred_flush();
        return REAL(Startall)(count, requests);
    }
    int code = MPI_SUCCESS;
    int64_t bytes = 0;
    for (int i = 0; i < count && !code; i++) {
        struct request *ours = request_find(&requests[i]);
        code = ours ? start(call, ours) : start_native(&requests[i]);
        bytes += ours ? message_packed_bytes(&ours->message) : 0;
    }
    shim_took(call, bytes);
    return code;
}
