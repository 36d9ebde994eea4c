/* Queues what goes over the network: tiles, and the flow's own collectives. */
#include "flow/state.h"

static const double START_UP_NAP = 50e-6;

static int next_tag(sluice_flow *flow, enum net_kind kind, int rank)
{
    struct peer *peer = &flow->peers[rank];
    int *count = kind == NET_SEND ? &peer->sent : &peer->received;
    const int tag = *count;
    *count = (tag + 1) % flow->net->tag_limit;
    return tag;
}

static struct op *begin_transfer(sluice_flow *flow, const struct net_request *request)
{
    struct op *op = op_begin(flow, OP_TRANSFER, sizeof *op->transfer);
    *op->transfer = (struct transfer){.request = *request, .op = op};
    if (request->kind == NET_SEND || request->kind == NET_RECEIVE)
        op->transfer->request.tag = next_tag(flow, request->kind, request->peer);
    if (request->kind == NET_SEND) { /* in program order, or later sends could lock out this one */
        ticket *earlier = &flow->recent_sends[flow->sends++ % NET_MOST_SENDS];
        op_after(flow, op, *earlier);
        *earlier = op->ticket;
    }
    return op;
}

void flow_transfer(sluice_flow *flow, enum net_kind kind, int peer, struct datum *datum)
{
    struct claim claim = {.datum = datum, .reads = kind == NET_SEND, .writes = kind != NET_SEND};
    if (claim.writes || !flow_has_failed_by(flow, flow->number))
        flow_record(flow, flow->number, grant_message(&flow->memory, &claim));

    const bool has_bytes = claim.copy && !flow_is_dry(flow);
    const struct net_request request = {.kind = kind,
                                        .peer = peer,
                                        .buffer = has_bytes ? claim.copy->view.data : NULL,
                                        .bytes = tile_bytes(&datum->shape)};
    struct op *op = begin_transfer(flow, &request);
    struct transfer *transfer = op->transfer;
    transfer->is_tile = true;
    transfer->use.copy = claim.copy;
    if (claim.copy && claim.reads) {
        transfer->version = claim.copy->usage.writer;
        op_reads(flow, op, claim.copy, &transfer->use.reader);
    } else if (claim.copy) {
        op_writes(flow, op, claim.copy);
    } else if (claim.writes) { /* it lands outside the budget, so one at a time */
        op_after(flow, op, flow->last_unwanted);
        flow->last_unwanted = op->ticket;
    }
    op_publish(flow, op);
    if (claim.copy)
        grant_message_end(&flow->memory, &claim);
}

static void exchange_at_start_up(sluice_flow *flow, struct net_request *request)
{
    struct parker parker = {0};
    struct net_request *done = NULL;
    sluice_status status = flow->net->ops->start(flow->net, request);
    while (!status && !(status = flow->net->ops->poll(flow->net, &done)) && !done)
        flow->clock->park(flow->clock, &parker, START_UP_NAP);
    if (status)
        flow_break(flow);
}

sluice_status flow_exchange(sluice_flow *flow, struct net_request *request)
{
    if (flow->ranks == 1)
        return SLUICE_OK;
    if (flow->is_running) {
        lookahead_flush(flow);
        struct op *op = begin_transfer(flow, request);
        flow_await(flow, op_publish(flow, op));
        request->bytes = op->transfer->request.bytes;
    } else if (!atomic_load(&flow->network.is_broken)) {
        exchange_at_start_up(flow, request);
    }
    return atomic_load(&flow->network.is_broken)
               ? sluice_fail(SLUICE_ENETWORK, "%s", flow->failure.message)
               : SLUICE_OK;
}

sluice_status flow_combine(sluice_flow *flow, enum net_kind kind, int64_t values[], int count)
{
    struct net_request request = {.kind = kind, .bytes = count * (int64_t)sizeof values[0]};
    request.buffer = values;
    return flow_exchange(flow, &request);
}

sluice_status flow_broadcast(sluice_flow *flow, int root, void *buffer, int64_t bytes)
{
    struct net_request request = {
        .kind = NET_BROADCAST, .peer = root, .buffer = buffer, .bytes = bytes};
    return flow_exchange(flow, &request);
}
