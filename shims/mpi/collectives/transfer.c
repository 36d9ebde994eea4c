#include "collectives/transfer.h"

#include "collectives/stage.h"
#include "hooks.h"
#include "other/guard.h"

#include <stdlib.h>

/* The stages of a call, for as long as MPI may use them. */
struct flight {
    struct hooks hooks; /* first, so that it leads back here */
    struct stage send, receive;
};

/* Both sides are requested before either is awaited, so that they share a launch. */
static sluice_status load(struct hooks *hooks)
{
    struct flight *flight = (struct flight *)hooks;
    sluice_status status = stage_load(&flight->send);
    if (!status)
        status = stage_load(&flight->receive);
    if (!status)
        status = stage_await_load(&flight->send);
    return status ? status : stage_await_load(&flight->receive);
}

static sluice_status store(struct hooks *hooks)
{
    return stage_store(&((struct flight *)hooks)->receive);
}

static void destroy(struct hooks *hooks)
{
    struct flight *flight = (struct flight *)hooks;
    stage_close(&flight->send);
    stage_close(&flight->receive);
    free(flight);
}

static void drop_flight(struct transfer *transfer)
{
    if (transfer->flight)
        destroy(&transfer->flight->hooks);
    transfer->flight = NULL;
}

static int refuse(const struct transfer *transfer, const char *why)
{
    if (transfer->pattern == FILE_ACCESS)
        return refuse_on_file(transfer->call, transfer->file, why);
    return shim_refuse(transfer->call, transfer->comm, why);
}

/* Returns NULL, or why the call is refused. It leaves no flight if it staged nothing after all. */
static const char *stage_sides(struct transfer *transfer, struct policy policy)
{
    const bool stages_send = side_may_be_staged(&transfer->send, policy);
    const bool stages_receive = side_may_be_staged(&transfer->receive, policy);
    if (!stages_send && !stages_receive)
        return NULL;

    struct flight *flight = transfer->flight = calloc(1, sizeof *flight);
    if (!flight)
        return "no memory to stage its buffers";
    const char *why = NULL;
    if (stages_send)
        why = stage_open(&transfer->send, policy, transfer->comm, &flight->send);
    if (stages_receive && !why)
        why = stage_open(&transfer->receive, policy, transfer->comm, &flight->receive);
    if (why || (!flight->send.pieces && !flight->receive.pieces)) {
        drop_flight(transfer);
        return why;
    }
    flight->hooks = (struct hooks){.prologue = transfer->form == PERSISTENT ? load : NULL,
                                   .epilogue = store,
                                   .unpacked = &flight->receive.staging,
                                   .destroy = destroy};
    shim_took(transfer->call, flight->send.staging.bytes + flight->receive.staging.bytes);
    /* Collectives must start in program order, so not even a nonblocking one can be deferred. */
    return transfer->form != PERSISTENT && load(&flight->hooks) ? sluice_error_message() : NULL;
}

int transfer_begin(struct transfer *transfer)
{
    transfer->is_entered = shim_enter(transfer->call);
    if (!transfer->is_entered)
        return MPI_SUCCESS;
    if (transfer->form != NONBLOCKING)
        deferred_flush();

    const struct policy policy = pattern_policy(transfer->pattern, transfer->form == BLOCKING);
    if (policy.mpi_takes_gpus && !policy.is_accelerated)
        return MPI_SUCCESS;
    pattern_apply(transfer->pattern, transfer->comm, transfer->root, &transfer->send,
                  &transfer->receive);
    const char *why = stage_sides(transfer, policy);
    return why ? refuse(transfer, why) : MPI_SUCCESS;
}

int transfer_end(struct transfer *transfer, int code, MPI_Request *request)
{
    struct flight *flight = transfer->flight;
    if (flight && !code && request) {
        code = hooks_attach(transfer->call, transfer->comm, request, transfer->form == PERSISTENT,
                            &flight->hooks);
    } else if (flight) {
        if (!code && (store(&flight->hooks) || staging_wait(&flight->receive.staging)))
            code = refuse(transfer, sluice_error_message());
        drop_flight(transfer);
    }
    return transfer->is_entered ? shim_leave(code) : code;
}
