/* Receives are posted at once, into staging of exactly their packed size. Only the unpack waits. */
#include "deferred.h"
#include "fresh.h"
#include "point_to_point/transfer.h"

static int receive_blocking(struct message *m, MPI_Message *matched, MPI_Status *out)
{
    int code = message_open(m);
    if (code) {
        message_close(m);
        return code;
    }
    shim_took(m->call, m->buffer.bytes);
    MPI_Status status = {0};
    if (matched)
        code = REAL(Mrecv)(m->address, m->wire.count, m->wire.type, matched, &status);
    else
        code = REAL(Recv)(m->address, m->wire.count, m->wire.type, m->envelope.peer,
                          m->envelope.tag, m->envelope.comm, &status);
    return message_deliver(m, code, &status, out);
}

static int receive_nonblocking(struct message *message, MPI_Message *matched, MPI_Request *handle)
{
    struct request *receive = NULL;
    const int code = transfer_receive(message, matched, &receive);
    return transfer_publish(code, receive, handle);
}

static int receive_persistent(struct message *message, MPI_Request *handle)
{
    struct request *receive = NULL;
    const int code = transfer_prepare_receive(message, &receive);
    return transfer_publish_persistent(code, receive, handle);
}

/* A matched message does not tell its communicator, so a refusal goes to the world's handler. */
static struct envelope envelope_of(const MPI_Message *matched)
{
    const bool has_peer = matched && *matched != MPI_MESSAGE_NO_PROC;
    return (struct envelope){has_peer ? MPI_ANY_SOURCE : MPI_PROC_NULL, MPI_ANY_TAG,
                             MPI_COMM_WORLD};
}

#define BUFFER(Count) void *buf, Count count, MPI_Datatype datatype
#define PARAMETERS(Count) BUFFER(Count), int source, int tag, MPI_Comm comm
#define ARGUMENTS buf, count, datatype, source, tag, comm
#define TAKES(out, envelope) message_classify(out, call, buf, count, datatype, envelope)
#define ENVELOPE ((struct envelope){source, tag, comm})

#define DEFINE_RECEIVES(suffix, Count)                                                             \
    SHIM_CALL(Recv##suffix, (PARAMETERS(Count), MPI_Status * status), (ARGUMENTS, status))         \
    {                                                                                              \
        struct message taken;                                                                      \
        deferred_flush();                                                                          \
        if (status_is_valid(status) && TAKES(&taken, ENVELOPE))                                    \
            return receive_blocking(&taken, NULL, status);                                         \
        return REAL(Recv##suffix)(ARGUMENTS, status);                                              \
    }                                                                                              \
                                                                                                   \
    SHIM_CALL(Irecv##suffix, (PARAMETERS(Count), MPI_Request * request), (ARGUMENTS, request))     \
    {                                                                                              \
        struct message taken;                                                                      \
        if (request && TAKES(&taken, ENVELOPE))                                                    \
            return receive_nonblocking(&taken, NULL, request);                                     \
        return REAL(Irecv##suffix)(ARGUMENTS, request);                                            \
    }                                                                                              \
                                                                                                   \
    SHIM_CALL(Recv_init##suffix, (PARAMETERS(Count), MPI_Request * request), (ARGUMENTS, request)) \
    {                                                                                              \
        struct message taken;                                                                      \
        fresh_expect_reuse(datatype);                                                              \
        if (request && TAKES(&taken, ENVELOPE))                                                    \
            return receive_persistent(&taken, request);                                            \
        return REAL(Recv_init##suffix)(ARGUMENTS, request);                                        \
    }                                                                                              \
                                                                                                   \
    SHIM_CALL(Mrecv##suffix, (BUFFER(Count), MPI_Message * message, MPI_Status * status),          \
              (buf, count, datatype, message, status))                                             \
    {                                                                                              \
        struct message taken;                                                                      \
        deferred_flush();                                                                          \
        if (status_is_valid(status) && TAKES(&taken, envelope_of(message)))                        \
            return receive_blocking(&taken, message, status);                                      \
        return REAL(Mrecv##suffix)(buf, count, datatype, message, status);                         \
    }                                                                                              \
                                                                                                   \
    SHIM_CALL(Imrecv##suffix, (BUFFER(Count), MPI_Message * message, MPI_Request * request),       \
              (buf, count, datatype, message, request))                                            \
    {                                                                                              \
        struct message taken;                                                                      \
        if (request && TAKES(&taken, envelope_of(message)))                                        \
            return receive_nonblocking(&taken, message, request);                                  \
        return REAL(Imrecv##suffix)(buf, count, datatype, message, request);                       \
    }

DEFINE_RECEIVES(, int)
#if HAS_LARGE_COUNTS
DEFINE_RECEIVES(_c, MPI_Count)
#endif
