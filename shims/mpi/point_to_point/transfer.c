#include "point_to_point/transfer.h"

#include "deferred.h"
#include "progress.h"

static int discard_if_failed(int code, struct request **request)
{
    if (code && *request) {
        (*request)->native = MPI_REQUEST_NULL;
        request_destroy(*request);
        *request = NULL;
    }
    return code;
}

static int give_to_mpi(struct request *send, post_send *post)
{
    const struct message *m = &send->message;
    return post(m->address, m->wire.count, m->wire.type, m->envelope.peer, m->envelope.tag,
                m->envelope.comm, &send->native);
}

int transfer_prepare_send(struct message *message, post_send *prepare, struct request **out)
{
    const int code = request_create(REQUEST_SEND, message, out);
    return *out ? discard_if_failed(give_to_mpi(*out, prepare), out) : code;
}

/* A send that goes directly from a GPU waits its turn, so that it does not force a launch. */
static bool is_deferred(const struct message *message)
{
    if (message->route == ROUTE_DIRECT)
        return deferred_holds(message->envelope.comm, message->envelope.peer);
    return message_is_staged_on_gpu(message);
}

int transfer_start_send(struct request *send)
{
    const struct envelope *envelope = &send->message.envelope;
    if (is_deferred(&send->message)) {
        deferred_add(send);
        return MPI_SUCCESS;
    }
    deferred_flush_to(envelope->comm, envelope->peer);
    const int code = REAL(Start)(&send->native);
    if (!code)
        request_posted(send, MPI_SUCCESS);
    return code;
}

static int send_later(struct message *message, post_send *prepare, struct request **out)
{
    int code = transfer_prepare_send(message, prepare, out);
    if (!*out)
        return code;
    code = message_pack(&(*out)->message);
    if (!code)
        code = transfer_start_send(*out);
    if (code) {
        request_destroy(*out);
        *out = NULL;
    }
    return code;
}

int transfer_send(struct message *message, post_send *post, post_send *prepare,
                  struct request **out)
{
    if (is_deferred(message))
        return send_later(message, prepare, out);
    int code = request_create(REQUEST_SEND, message, out);
    if (!*out)
        return code;
    code = message_pack(&(*out)->message);
    deferred_flush_to(message->envelope.comm, message->envelope.peer);
    if (!code)
        code = give_to_mpi(*out, post);
    if (!code)
        request_posted(*out, MPI_SUCCESS);
    return discard_if_failed(code, out);
}

int transfer_receive(struct message *message, MPI_Message *matched, struct request **out)
{
    int code = request_create(REQUEST_RECEIVE, message, out);
    if (!*out)
        return code;
    const struct message *m = &(*out)->message;
    if (matched)
        code = REAL(Imrecv)(m->address, m->wire.count, m->wire.type, matched, &(*out)->native);
    else
        code = REAL(Irecv)(m->address, m->wire.count, m->wire.type, m->envelope.peer,
                           m->envelope.tag, m->envelope.comm, &(*out)->native);
    if (!code)
        request_posted(*out, MPI_SUCCESS);
    return discard_if_failed(code, out);
}

int transfer_prepare_receive(struct message *message, struct request **out)
{
    int code = request_create(REQUEST_RECEIVE, message, out);
    if (!*out)
        return code;
    const struct message *m = &(*out)->message;
    code = REAL(Recv_init)(m->address, m->wire.count, m->wire.type, m->envelope.peer,
                           m->envelope.tag, m->envelope.comm, &(*out)->native);
    return discard_if_failed(code, out);
}

int transfer_publish(int code, struct request *request, MPI_Request *handle)
{
    if (!request)
        return code;
    int64_t bytes = request->is_persistent ? 0 : message_packed_bytes(&request->message);
    if (request->partner)
        bytes += message_packed_bytes(&request->partner->message);
    shim_took(request->message.call, bytes);
    *handle = request_publish(request);
    return MPI_SUCCESS;
}

int transfer_publish_persistent(int code, struct request *request, MPI_Request *handle)
{
    if (request)
        request->is_persistent = true;
    return transfer_publish(code, request, handle);
}
