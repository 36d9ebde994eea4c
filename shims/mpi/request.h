/*
 * A request of the shim's. For a send or a receive the program holds a generalized request that MPI
 * never completes: it is unique, unlike MPI's own handles for sends that finish at once, and
 * Fortran can convert it. For a collective it holds MPI's own request.
 */
#ifndef SHIM_REQUEST_H
#define SHIM_REQUEST_H

#include "hooks.h"
#include "message.h"

#include <sys/queue.h>

enum request_kind { REQUEST_SEND, REQUEST_RECEIVE, REQUEST_HOOKED };

enum request_stage {
    STAGE_INACTIVE,
    STAGE_DEFERRED,
    STAGE_POSTED,
    STAGE_UNPACKING,
    STAGE_FINISHED /* and waiting to be retired */
};

struct request {
    enum request_kind kind;
    enum request_stage stage;
    bool is_persistent;
    MPI_Request token, handle, native;
    struct message message;  /* if it is hooked, only the call and the communicator count */
    struct hooks *hooks;     /* or NULL */
    struct request *partner; /* the send of MPI_Isendrecv, which its receive owns */
    int code;
    MPI_Status status;

    struct request *next_in_table;
    TAILQ_ENTRY(request) in_stage; /* among the deferred sends, or the posted receives to GPUs */
    TAILQ_ENTRY(request) in_orphans;
    struct request *next_in_set;
    int index_in_set;
    bool is_in_set;
};

TAILQ_HEAD(request_queue, request);

/* If so, only request_retire() may complete it in MPI. */
static inline bool request_shares_handle(const struct request *request)
{
    return request->handle != request->token;
}

/* Open the message, which is the request's from now on. On a failure it is closed. */
int request_create(enum request_kind kind, struct message *message, struct request **out);

/* Give it a handle by which request_find() knows it, or take that away. */
MPI_Request request_publish(struct request *request);
void request_withdraw(struct request *request);

/* It must have no handle, and MPI must be done with it. */
void request_destroy(struct request *request);

struct request *request_look_up(MPI_Request handle);

/* NULL if the request is MPI's own. */
static inline struct request *request_find(const MPI_Request *handle)
{
    return shim.handles && handle ? request_look_up(*handle) : NULL;
}

/* Complete a finished request, as a wait does. Unless it is persistent, it and its handle go. */
int request_retire(struct request *request, MPI_Request *handle, MPI_Status *status);

void requests_close(void);

#endif
