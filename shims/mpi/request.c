#include "request.h"

#include <stdlib.h>

enum { TABLE_BITS = 12 };

static struct request *table[1 << TABLE_BITS];
static struct request *unused; /* they keep their tokens */

static int query_token(void *state, MPI_Status *status)
{
    (void)state, (void)status;
    return MPI_SUCCESS;
}

static int free_token(void *state)
{
    (void)state;
    return MPI_SUCCESS;
}

static int cancel_token(void *state, int is_complete)
{
    (void)state, (void)is_complete;
    return MPI_SUCCESS;
}

static struct request *allocate(void)
{
    shim_lock();
    struct request *request = unused;
    if (request)
        unused = request->next_in_table;
    shim_unlock();
    if (request)
        return request;
    request = malloc(sizeof *request);
    if (request &&
        REAL(Grequest_start)(query_token, free_token, cancel_token, NULL, &request->token)) {
        free(request);
        return NULL;
    }
    return request;
}

int request_create(enum request_kind kind, struct message *message, struct request **out)
{
    int code = message_open(message);
    struct request *request = code ? NULL : allocate();
    *out = request;
    if (!request) {
        message_close(message);
        return code ? code
                    : shim_refuse(message->call, message->envelope.comm, "no memory for a request");
    }
    *request = (struct request){.kind = kind,
                                .token = request->token,
                                .handle = request->token,
                                .native = MPI_REQUEST_NULL,
                                .message = *message};
    return MPI_SUCCESS;
}

void request_destroy(struct request *request)
{
    if (request->partner)
        request_destroy(request->partner);
    if (request->native != MPI_REQUEST_NULL)
        REAL(Request_free)(&request->native);
    if (request->hooks)
        request->hooks->destroy(request->hooks);
    message_close(&request->message);
    shim_lock();
    request->next_in_table = unused;
    unused = request;
    shim_unlock();
}

/* The link that points to the handle's request, or the last of its chain. */
static struct request **link_to(MPI_Request handle)
{
    struct request **link = &table[hash_handle((uintptr_t)handle, TABLE_BITS)];
    while (*link && (*link)->handle != handle)
        link = &(*link)->next_in_table;
    return link;
}

MPI_Request request_publish(struct request *request)
{
    shim_lock();
    request->next_in_table = NULL;
    *link_to(request->handle) = request;
    shim.handles++;
    shim_unlock();
    return request->handle;
}

void request_withdraw(struct request *request)
{
    shim_lock();
    *link_to(request->handle) = request->next_in_table;
    shim.handles--;
    shim_unlock();
}

struct request *request_look_up(MPI_Request handle)
{
    shim_lock();
    struct request *request = *link_to(handle);
    shim_unlock();
    return request;
}

/* A collective's handle leaves the table before MPI may give it to another thread. */
int request_retire(struct request *request, MPI_Request *handle, MPI_Status *status)
{
    int code = request->code;
    if (!code && request->partner)
        code = request->partner->code;
    if (!request->is_persistent)
        request_withdraw(request);
    if (request_shares_handle(request)) {
        const int waited = REAL(Wait)(&request->native, &request->status);
        code = code ? code : waited;
    }
    status_copy(&request->status, status);
    request->stage = STAGE_INACTIVE;
    *handle = request->is_persistent ? request->handle : MPI_REQUEST_NULL;
    if (!request->is_persistent)
        request_destroy(request);
    return code;
}

void requests_close(void)
{
    while (unused) {
        struct request *request = unused;
        unused = request->next_in_table;
        REAL(Grequest_complete)(request->token);
        REAL(Request_free)(&request->token);
        free(request);
    }
}
