/* Turns the memory layer's plan into operations of the window. */
#include "flow/state.h"
#include "layout/layout.h"

#include <stdlib.h>

static sluice_flow *flow_of(struct timeline *timeline)
{
    return CONTAINER_OF(timeline, sluice_flow, timeline);
}

static bool finished(struct timeline *timeline, ticket operation)
{
    return window_is_finished(&flow_of(timeline)->window, operation);
}

static ticket join(struct timeline *timeline, ticket first, ticket second)
{
    if (first == second || finished(timeline, first))
        return second;
    if (finished(timeline, second))
        return first;

    sluice_flow *flow = flow_of(timeline);
    struct op *op = op_begin(flow, OP_JOIN, 0);
    op_after(flow, op, first);
    op_after(flow, op, second);
    return op_publish(flow, op);
}

static void queue_move(struct timeline *timeline, const struct move *move)
{
    sluice_flow *flow = flow_of(timeline);
    struct op *op = op_begin(flow, OP_MOVE, sizeof *op->queued);
    op->queued->move = *move;
    op->place = (int8_t)move->place;
    if (move->scattered.layout) /* until the move has ended */
        layout_retain(move->scattered.layout);
    if (move->from) {
        /* A link waits for each copy that a core makes. */
        op->priority = move->place == HOST ? MOST_PRIORITY : 0;
        op_reads(flow, op, move->from, &op->queued->reader);
    }
    if (move->is_piece) /* like readers, pieces run in any order, and the next seal waits for all */
        op_reads(flow, op, move->to, &op->queued->piece);
    else
        op_writes(flow, op, move->to);
    op_publish(flow, op);
}

static ticket seal(struct timeline *timeline, struct copy *copy)
{
    sluice_flow *flow = flow_of(timeline);
    struct op *op = op_begin(flow, OP_JOIN, 0);
    op_writes(flow, op, copy);
    return op_publish(flow, op);
}

/* Every reader follows the writer, so only several readers need a join. */
static ticket last_use(sluice_flow *flow, struct copy *copy)
{
    const struct usage *usage = &copy->usage;
    if (usage->last_reader < flow->window.oldest)
        return usage->writer;
    if (usage->readers->previous_ticket < flow->window.oldest)
        return usage->last_reader;
    return seal(&flow->timeline, copy);
}

static ticket release(struct timeline *timeline, struct copy *copy)
{
    sluice_flow *flow = flow_of(timeline);
    const ticket fence = last_use(flow, copy);
    if (finished(timeline, fence)) {
        free(copy);
        return 0;
    }
    copy->usage.writer = fence;
    list_append(&flow->window.garbage, &copy->link);
    return fence;
}

static sluice_status start_disk(struct timeline *timeline)
{
    return disk_role_start(flow_of(timeline));
}

const struct timeline window_timeline = {.finished = finished,
                                         .join = join,
                                         .move = queue_move,
                                         .seal = seal,
                                         .release = release,
                                         .start_disk = start_disk};
