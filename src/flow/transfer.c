/* Queues what goes over the network: tiles, and the flow's own collectives. */
#include "flow/digest.h"
#include "flow/state.h"

static const double START_UP_NAP = 50e-6;

/* The count tells a pair's transfers apart. The rest keeps ends that disagree from matching. */
static int next_tag(sluice_flow *flow, enum net_kind kind, int rank, uint64_t content)
{
    struct peer *peer = &flow->peers[rank];
    int *count = kind == NET_SEND ? &peer->sent : &peer->received;
    const int turn = *count;
    const uint32_t choices = (uint32_t)(flow->net->tag_limit / flow->widest_window);
    *count = turn + 1 < flow->widest_window ? turn + 1 : 0;
    return turn + flow->widest_window * (int)((uint32_t)content % choices);
}

uint64_t transfer_share(const sluice_flow *flow, const struct net_request *request,
                        uint64_t content)
{
    const bool sends = request->kind == NET_SEND;
    const int64_t from = sends ? flow->rank : request->peer;
    const int64_t to = sends ? request->peer : flow->rank;
    const uint64_t digest = digest_add(digest_add(content, from * flow->ranks + to), request->tag);
    return sends ? digest : -digest;
}

static uint64_t content_of(const sluice_flow *flow, const sluice_tile *tile)
{
    uint64_t digest = digest_add(0, flow->number);
    digest = digest_add(digest_add(digest, tile->first_row), tile->first_col);
    return digest_add(digest_add(digest, tile->rows), tile_bytes(tile) + tile->type);
}

static struct op *begin_transfer(sluice_flow *flow, const struct net_request *request,
                                 uint64_t content)
{
    struct op *op = op_begin(flow, OP_TRANSFER, sizeof *op->transfer);
    *op->transfer = (struct transfer){.request = *request, .op = op};
    op->transfer->request.tag = next_tag(flow, request->kind, request->peer, content);
    if (request->kind == NET_SEND) { /* in program order, or later sends could lock out this one */
        ticket *earlier = &flow->recent_sends[flow->sends++ % NET_MOST_SENDS];
        op_after(flow, op, *earlier);
        *earlier = op->ticket;
    }
    return op;
}

static ticket publish_transfer(sluice_flow *flow, struct op *op, uint64_t content)
{
    flow->channel_balance += transfer_share(flow, &op->transfer->request, 0);
    flow->content_balance += transfer_share(flow, &op->transfer->request, content);
    return op_publish(flow, op);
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
    const uint64_t content = content_of(flow, &datum->shape);
    struct op *op = begin_transfer(flow, &request, content);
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
    publish_transfer(flow, op, content);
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

static void exchange_with_one(sluice_flow *flow, struct net_request *request)
{
    struct op *op = begin_transfer(flow, request, 0);
    flow_await(flow, publish_transfer(flow, op, 0));
    request->bytes = op->transfer->request.bytes;
}

/* A sum of one number, which is all that most waits and reads need, rides on the roll call. */
static void exchange_with_all(sluice_flow *flow, const struct net_request *request)
{
    int64_t *rider =
        request->kind == NET_SUM && request->bytes == sizeof *rider ? request->buffer : NULL;
    const uint64_t purpose =
        digest_add(digest_add(digest_add(0, request->kind), request->peer), request->bytes);
    roll_call_finish(flow);
    roll_call_arrive(flow, flow->roll.call, purpose, rider ? *rider : 0);
    roll_call_finish(flow);
    if (flow_is_broken(flow))
        return;
    if (rider)
        *rider = flow->roll.meeting.value;
    else
        roll_call_proceed(flow, request);
}

sluice_status flow_exchange(sluice_flow *flow, struct net_request *request)
{
    if (flow->ranks == 1)
        return SLUICE_OK;
    if (flow->is_running) {
        lookahead_flush(flow);
        if (request->kind == NET_SEND || request->kind == NET_RECEIVE)
            exchange_with_one(flow, request);
        else
            exchange_with_all(flow, request);
    } else if (!flow_is_broken(flow)) {
        exchange_at_start_up(flow, request);
    }
    return flow_is_broken(flow) ? sluice_fail(SLUICE_ENETWORK, "%s", flow->failure.message)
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
