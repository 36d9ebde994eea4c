/* A task on the rank that runs it: queueing it, running its body, and what a body may call. */
#include "base/number.h"
#include "flow/state.h"

#include <string.h>

enum { TILES_ON_STACK = 8 };
/* Below this an output is cheaper to fetch from another cache than a task is to hand over. */
#define ANCHOR_BYTES (32 * KIB)

struct sluice_task {
    sluice_flow *flow;
    struct op *op;
    struct worker *worker;
    struct device_slot *slot;
    bool is_slicing;
};

static size_t aligned(size_t bytes)
{
    return (size_t)round_up((int64_t)bytes, POOL_ALIGNMENT);
}

static struct op *begin_task(sluice_flow *flow, const struct task_plan *plan)
{
    const size_t count = (size_t)plan->count;
    const size_t tiles_at = aligned(sizeof(struct task) + count * sizeof(struct use));
    const size_t value_at = tiles_at + (count > TILES_ON_STACK ? count * sizeof(sluice_tile) : 0);
    struct op *op = op_begin(flow, OP_TASK, value_at + plan->value_bytes);
    if (!op)
        return NULL;

    char *payload = op->payload;
    *op->task = (struct task){
        .kernel = plan->kernel,
        .value = plan->value ? memcpy(payload + value_at, plan->value, plan->value_bytes) : NULL,
        .flops = plan->flops,
        .count = plan->count,
        .tiles = count > TILES_ON_STACK ? (sluice_tile *)(payload + tiles_at) : NULL};
    op->priority = (int16_t)clamp64(plan->priority, -MOST_PRIORITY, MOST_PRIORITY);
    op->place = (int8_t)plan->place;
    return op;
}

ticket task_queue(sluice_flow *flow, const struct task_plan *plan)
{
    const sluice_status status = grant(&flow->memory, plan->place, plan->claims, plan->count);
    struct op *op = status ? NULL : begin_task(flow, plan);
    if (!op) {
        if (!status)
            fail_memory("its arguments");
        sluice_flow_fail(flow, SLUICE_ENOMEM, "task %s: %s", kernel_name(plan->kernel),
                         sluice_error_message());
        return 0;
    }

    for (int i = plan->count - 1; i >= 0; i--) {
        struct use *use = &op->task->uses[i];
        use->copy = plan->claims[i].copy;
        if (plan->claims[i].writes) {
            op_writes(flow, op, use->copy);
            op->anchor = use->copy;
        } else {
            op_reads(flow, op, use->copy, &use->reader);
        }
    }
    if (op->anchor && tile_bytes(&op->anchor->view) < ANCHOR_BYTES)
        op->anchor = NULL;
    return op_publish(flow, op);
}

static void record_outcome(sluice_flow *flow, const struct op *op, sluice_status status,
                           const char *name)
{
    if (status && !*sluice_error_message())
        sluice_fail(status, "%s failed with status %d", name, (int)status);
    flow_record(flow, op->number, status);
}

void task_run(sluice_flow *flow, struct op *op, struct worker *worker, struct device_slot *slot)
{
    const struct task *task = op->task;
    sluice_tile on_stack[TILES_ON_STACK];
    sluice_tile *tiles = task->tiles ? task->tiles : on_stack;
    for (int i = 0; i < task->count; i++)
        tiles[i] = task->uses[i].copy->view;

    sluice_task running = {.flow = flow, .op = op, .worker = worker, .slot = slot};
    sluice_body *body = slot ? task->kernel->cuda : task->kernel->cpu;
    status_clear_message();
    const sluice_status status = body(&running, tiles, task->value);
    if (status)
        record_outcome(flow, op, status, kernel_name(task->kernel));
}

void task_run_move(sluice_flow *flow, struct op *op)
{
    /* A failed wait forgets what was filled, so no more of a file need be read. */
    if (!op->queued->move.from && flow_has_failed_by(flow, op->number))
        return;
    status_clear_message();
    record_outcome(flow, op, move_run_on_core(&op->queued->move), "a fill function");
}

int sluice_task_tiles(const sluice_task *task)
{
    return task->op->task->count;
}

void *sluice_task_stream(const sluice_task *task)
{
    const struct device_slot *slot = task->slot;
    return slot ? slot->device->ops->stream(slot->device, slot->lane) : NULL;
}

struct device_slot *task_slot(sluice_task *task)
{
    return task->slot;
}

void sluice_task_slices(sluice_task *task, int64_t count, sluice_slice *slice, void *context)
{
    if (count < 2 || !task->worker || task->is_slicing) {
        for (int64_t index = 0; index < count; index++)
            slice(context, index);
        return;
    }
    task->is_slicing = true;
    slices_run(&task->flow->cores, task->worker, count, slice, context);
    task->is_slicing = false;
}

void sluice_task_shrink(sluice_task *task, int tile, size_t bytes)
{
    if (task->slot || tile < 0 || tile >= sluice_task_tiles(task))
        return;
    struct copy *copy = task->op->task->uses[tile].copy;
    copy->shrunk_by = task->op->ticket;
    copy->shrunk_bytes = bytes < INT64_MAX ? (int64_t)bytes : INT64_MAX;
}
