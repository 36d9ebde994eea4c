/* A persistent request packs anew at each start. */
#include "deferred.h"
#include "point_to_point/transfer.h"
#include "progress.h"

static int pack(struct call *call, struct request *request)
{
    MPI_Comm comm = request->message.envelope.comm;
    if (!request->is_persistent || request->stage != STAGE_INACTIVE) {
        shim_complain(call, "the request is active, or is not persistent");
        REAL(Comm_call_errhandler)(comm, MPI_ERR_REQUEST);
        return MPI_ERR_REQUEST;
    }
    if (request->kind == REQUEST_SEND)
        return message_pack(&request->message);
    if (request->hooks && request->hooks->prologue)
        return shim_check(call, comm, request->hooks->prologue(request->hooks));
    return MPI_SUCCESS;
}

static int start(struct request *request)
{
    if (request->kind == REQUEST_SEND)
        return transfer_start_send(request);
    const int code = REAL(Start)(&request->native);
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

static int pack_and_start(struct call *call, struct request *request)
{
    const int code = pack(call, request);
    return code ? code : start(request);
}

SHIM_CALL(Start, (MPI_Request * request), (request))
{
    struct request *ours = request_find(request);
    if (!ours)
        return start_native(request);
    shim_took(call, message_packed_bytes(&ours->message));
    return pack_and_start(call, ours);
}

static bool has_ours(int count, const MPI_Request requests[])
{
    for (int i = 0; shim.handles && requests && i < count; i++)
        if (request_find(&requests[i]))
            return true;
    return false;
}

/* Packs on a GPU are all requested first, so that no native request splits their launch. */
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
        bytes += ours ? message_packed_bytes(&ours->message) : 0;
        if (ours && message_is_staged_on_gpu(&ours->message))
            code = pack(call, ours);
    }
    shim_took(call, bytes);
    for (int i = 0; i < count && !code; i++) {
        struct request *ours = request_find(&requests[i]);
        if (!ours)
            code = start_native(&requests[i]);
        else if (message_is_staged_on_gpu(&ours->message))
            code = start(ours);
        else
            code = pack_and_start(call, ours);
    }
    return code;
}
