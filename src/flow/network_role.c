/* The role that starts ready transfers and polls them. */
#include "base/number.h"
#include "base/status.h"
#include "flow/state.h"

#include <stdlib.h>

/* A tile for which the budget has no room must still be received, or its sender would hang. */
static bool is_unwanted(const struct transfer *transfer)
{
    return transfer->is_tile && !transfer->use.copy && transfer->request.kind == NET_RECEIVE;
}

static sluice_status choose_buffer(sluice_flow *flow, struct transfer *transfer)
{
    struct net_request *request = &transfer->request;
    const struct copy *copy = transfer->use.copy;
    if (is_unwanted(transfer)) {
        request->buffer = malloc((size_t)request->bytes);
        return request->buffer ? SLUICE_OK : fail_memory("a tile that another rank sent");
    }
    if (request->kind != NET_SEND || !transfer->is_tile)
        return SLUICE_OK;

    if (!copy || flow_has_failed_by(flow, transfer->op->number))
        request->bytes = 0;
    else if (copy->shrunk_by && copy->shrunk_by == transfer->version)
        request->bytes = clamp64(copy->shrunk_bytes, 1, request->bytes);
    atomic_fetch_add(&flow->network.bytes_sent, request->bytes);
    return SLUICE_OK;
}

static void count_send(struct network_role *network, const struct transfer *transfer, int change)
{
    if (transfer->is_tile && transfer->request.kind == NET_SEND) {
        network->tiles_being_sent += change;
        meter_set(&network->meter, network->role.flow->clock, network->tiles_being_sent);
    }
}

static void start(struct network_role *network, struct op *op)
{
    sluice_flow *flow = network->role.flow;
    struct transfer *transfer = op->transfer;
    list_append(&network->in_flight, &transfer->link);
    count_send(network, transfer, 1);
    if (atomic_load(&network->is_broken))
        return;

    trace_start(flow, op, TRACK_NETWORK);
    if (choose_buffer(flow, transfer) || flow->net->ops->start(flow->net, &transfer->request))
        flow_break(flow);
}

static void note_arrival(sluice_flow *flow, struct transfer *transfer)
{
    struct copy *copy = transfer->use.copy;
    if (transfer->request.bytes == 0)
        flow_skip_from(flow, transfer->op->number);
    if (copy) {
        copy->shrunk_by = transfer->op->ticket;
        copy->shrunk_bytes = transfer->request.bytes;
    } else {
        free(transfer->request.buffer);
    }
}

static void finish(struct network_role *network, struct transfer *transfer, struct worker *worker)
{
    list_remove(&transfer->link);
    count_send(network, transfer, -1);
    trace_end(network->role.flow, transfer->op);
    role_finish(&network->role, transfer->op, worker);
}

static bool step(struct role *role, struct op *ready, struct worker *worker)
{
    struct network_role *network = CONTAINER_OF(role, struct network_role, role);
    sluice_flow *flow = role->flow;
    for (struct op *op = ready; op; op = op->next)
        start(network, op);

    struct net_request *done = NULL;
    if (!atomic_load(&network->is_broken) && flow->net->ops->poll(flow->net, &done))
        flow_break(flow);
    if (atomic_load(&network->is_broken)) {
        while (!list_is_empty(&network->in_flight))
            finish(network, CONTAINER_OF(network->in_flight.next, struct transfer, link), worker);
        return true;
    }

    const bool progressed = ready || done;
    while (done) {
        struct transfer *transfer = CONTAINER_OF(done, struct transfer, request);
        done = done->next;
        if (transfer->is_tile && transfer->request.kind == NET_RECEIVE)
            note_arrival(flow, transfer);
        finish(network, transfer, worker);
    }
    return progressed;
}

void network_role_init(struct network_role *network, sluice_flow *flow)
{
    network->role.step = step;
    network->role.flow = flow;
    list_init(&network->in_flight);
}
