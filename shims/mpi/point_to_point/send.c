/* Sends in every mode: blocking, nonblocking and persistent. */
#include "deferred.h"
#include "fresh.h"
#include "point_to_point/transfer.h"

typedef int blocking_send(const void *buf, int count, MPI_Datatype type, int dest, int tag,
                          MPI_Comm comm);

/* Its pack shares a launch with those of the deferred sends. */
static int send_blocking(struct message *m, blocking_send *send)
{
    int code = message_open(m);
    if (!code)
        code = message_pack(m);
    deferred_flush();
    if (!code)
        code = message_wait(m);
    if (!code) {
        shim_took(m->call, m->buffer.bytes);
        code = send(m->address, m->wire.count, m->wire.type, m->envelope.peer, m->envelope.tag,
                    m->envelope.comm);
    }
    message_close(m);
    return code;
}

static int send_nonblocking(struct message *message, post_send *post, post_send *prepare,
                            MPI_Request *handle)
{
    struct request *send = NULL;
    const int code = transfer_send(message, post, prepare, &send);
    return transfer_publish(code, send, handle);
}

static int send_persistent(struct message *message, post_send *prepare, MPI_Request *handle)
{
    struct request *send = NULL;
    const int code = transfer_prepare_send(message, prepare, &send);
    return transfer_publish_persistent(code, send, handle);
}

static bool must_queue(const struct message *message)
{
    return message->route == ROUTE_DIRECT && shim.deferred &&
           deferred_holds(message->envelope.comm, message->envelope.peer);
}

#define PARAMETERS(Count)                                                                          \
    const void *buf, Count count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm
#define ARGUMENTS buf, count, datatype, dest, tag, comm
#define TAKES(message)                                                                             \
    message_classify(message, call, buf, count, datatype, (struct envelope){dest, tag, comm})

#define DEFINE_BLOCKING(name, Count, Send)                                                         \
    SHIM_CALL(name, (PARAMETERS(Count)), (ARGUMENTS))                                              \
    {                                                                                              \
        struct message message;                                                                    \
        if (TAKES(&message))                                                                       \
            return send_blocking(&message, REAL(Send));                                            \
        deferred_flush();                                                                          \
        return REAL(name)(ARGUMENTS);                                                              \
    }

#define DEFINE_NONBLOCKING(name, Count, Isend, Send_init)                                          \
    SHIM_CALL(name, (PARAMETERS(Count), MPI_Request * request), (ARGUMENTS, request))              \
    {                                                                                              \
        struct message message;                                                                    \
        if (request && (TAKES(&message) || must_queue(&message)))                                  \
            return send_nonblocking(&message, REAL(Isend), REAL(Send_init), request);              \
        deferred_flush_to(comm, dest);                                                             \
        return REAL(name)(ARGUMENTS, request);                                                     \
    }

#define DEFINE_PERSISTENT(name, Count, Send_init)                                                  \
    SHIM_CALL(name, (PARAMETERS(Count), MPI_Request * request), (ARGUMENTS, request))              \
    {                                                                                              \
        struct message message;                                                                    \
        fresh_expect_reuse(datatype);                                                              \
        if (request && TAKES(&message))                                                            \
            return send_persistent(&message, REAL(Send_init), request);                            \
        return REAL(name)(ARGUMENTS, request);                                                     \
    }

#define DEFINE_MODE(Send, Isend, suffix, Count)                                                    \
    DEFINE_BLOCKING(Send##suffix, Count, Send)                                                     \
    DEFINE_NONBLOCKING(Isend##suffix, Count, Isend, Send##_init)                                   \
    DEFINE_PERSISTENT(Send##_init##suffix, Count, Send##_init)

DEFINE_MODE(Send, Isend, , int)
DEFINE_MODE(Bsend, Ibsend, , int)
DEFINE_MODE(Ssend, Issend, , int)
DEFINE_MODE(Rsend, Irsend, , int)

#if HAS_LARGE_COUNTS
DEFINE_MODE(Send, Isend, _c, MPI_Count)
DEFINE_MODE(Bsend, Ibsend, _c, MPI_Count)
DEFINE_MODE(Ssend, Issend, _c, MPI_Count)
DEFINE_MODE(Rsend, Irsend, _c, MPI_Count)
#endif
