/* The role that feeds one GPU's lanes with ready operations and polls them. */
#include "base/number.h"
#include "base/status.h"
#include "flow/state.h"

#include <stdio.h>
#include <stdlib.h>

static bool is_lost(const struct gpu_role *gpu)
{
    return gpu->loss[0];
}

/* A fault lasts until the process ends, so everything from here on fails with its message. */
static void check_device(struct gpu_role *gpu, sluice_status status)
{
    if (status && !is_lost(gpu))
        snprintf(gpu->loss, MESSAGE_CAPACITY, "a GPU is lost: %s", sluice_error_message());
}

static void finish(struct gpu_role *gpu, struct op *op, struct worker *worker)
{
    if (is_lost(gpu))
        flow_record_text(gpu->role.flow, op->number, SLUICE_EDEVICE, gpu->loss);
    if (op->kind == OP_TASK)
        add_flops(&gpu->flops, op->task->flops);
    role_finish(&gpu->role, op, worker);
}

static void set_meters(struct gpu_role *gpu)
{
    int under_way[COUNT_OF(gpu->meters)] = {0};
    for (int lane = 0; lane < LANE_COUNT; lane++)
        under_way[min64(lane, LANE_URGENT)] += gpu->lanes[lane].count;
    for (int i = 0; i < COUNT_OF(gpu->meters); i++)
        meter_set(&gpu->meters[i], gpu->role.flow->clock, under_way[i]);
}

static bool collect(struct gpu_role *gpu, int index, struct worker *worker)
{
    sluice_flow *flow = gpu->role.flow;
    struct lane *lane = &gpu->lanes[index];
    bool passed = false;
    if (!lane->count)
        return false;
    if (!is_lost(gpu))
        check_device(gpu, gpu->device->ops->passed(gpu->device, index, lane->oldest, &passed));
    if (!passed && !is_lost(gpu))
        return false;

    struct op *op = lane->ops[lane->oldest];
    const struct device_slot *slot = &lane->slots[lane->oldest];
    if (slot->check && !is_lost(gpu))
        flow_record(flow, op->number, slot->check(slot));
    if (op->timing) { /* it began when the one before it in the lane ended */
        if (op->timing->start < lane->free_since)
            op->timing->start = lane->free_since;
        trace_end(flow, op);
        lane->free_since = op->timing->end;
    }
    lane->oldest = (lane->oldest + 1) % LANE_DEPTH;
    lane->count--;
    set_meters(gpu);
    finish(gpu, op, worker);
    return true;
}

static void launch(struct gpu_role *gpu, struct op *op, int index)
{
    sluice_flow *flow = gpu->role.flow;
    struct lane *lane = &gpu->lanes[index];
    const int slot = (lane->oldest + lane->count++) % LANE_DEPTH;
    lane->ops[slot] = op;
    lane->slots[slot] = (struct device_slot){.device = gpu->device, .lane = index, .slot = slot};
    set_meters(gpu);

    trace_start(flow, op, TRACK_FIRST_GPU + gpu->index * LANE_COUNT + index);
    if (op->kind == OP_TASK)
        task_run(flow, op, NULL, &lane->slots[slot]);
    else
        check_device(gpu, move_issue(&flow->memory, &op->queued->move, index));
    /* A body that failed may have queued work too, which its tiles must outlive. */
    check_device(gpu, gpu->device->ops->mark(gpu->device, index, slot));
}

static int queue_of(const struct op *op)
{
    if (op->kind == OP_TASK)
        return LANE_URGENT;
    return op->queued->move.is_download ? LANE_DOWNLOAD : LANE_UPLOAD;
}

/* The emptiest lane that suits `op`. Only tasks of raised priority may use the urgent one. */
static int lane_for(const struct gpu_role *gpu, const struct op *op)
{
    if (op->kind != OP_TASK)
        return queue_of(op);
    int best = op->priority > 0 ? LANE_URGENT : LANE_URGENT + 1;
    for (int index = best + 1; index < LANE_COUNT; index++)
        if (gpu->lanes[index].count < gpu->lanes[best].count)
            best = index;
    return best;
}

static bool start_next(struct gpu_role *gpu, struct heap *waiting, struct worker *worker)
{
    sluice_flow *flow = gpu->role.flow;
    if (!waiting->count)
        return false;
    struct op *op = window_op(&flow->window, heap_least(waiting));
    const int lane = lane_for(gpu, op);
    if (gpu->lanes[lane].count == LANE_DEPTH)
        return false;

    heap_pop(waiting);
    if (is_lost(gpu) || (op->kind == OP_TASK && flow_has_failed_by(flow, op->number)))
        finish(gpu, op, worker);
    else
        launch(gpu, op, lane);
    return true;
}

static bool step(struct role *role, struct op *ready, struct worker *worker)
{
    struct gpu_role *gpu = CONTAINER_OF(role, struct gpu_role, role);
    for (struct op *op = ready; op; op = op->next)
        heap_push(&gpu->waiting[queue_of(op)], op_key(op));
    if (!is_lost(gpu))
        check_device(gpu, gpu->device->ops->enter(gpu->device));
    const bool entered = !is_lost(gpu);

    bool progressed = false;
    for (int i = 0; i < COUNT_OF(gpu->waiting); i++)
        while (start_next(gpu, &gpu->waiting[i], worker))
            progressed = true;
    for (int lane = 0; lane < LANE_COUNT; lane++)
        while (collect(gpu, lane, worker))
            progressed = true;

    if (entered)
        gpu->device->ops->leave(gpu->device);
    return progressed;
}

sluice_status gpu_role_init(struct gpu_role *gpu, sluice_flow *flow, int index)
{
    gpu->role.step = step;
    gpu->role.flow = flow;
    gpu->device = flow->hardware.devices[index];
    gpu->index = index;
    gpu->loss = calloc(1, MESSAGE_CAPACITY);
    bool allocated = gpu->loss;
    for (int i = 0; i < COUNT_OF(gpu->waiting); i++) {
        gpu->waiting[i].keys = malloc((size_t)flow->window.size * sizeof(uint64_t));
        allocated &= gpu->waiting[i].keys != NULL;
    }
    return allocated ? SLUICE_OK : fail_memory("a GPU's queues");
}

void gpu_role_keep_failing(struct gpu_role *gpu)
{
    if (is_lost(gpu))
        flow_record_text(gpu->role.flow, gpu->role.flow->number, SLUICE_EDEVICE, gpu->loss);
}

void gpu_role_destroy(struct gpu_role *gpu)
{
    for (int i = 0; i < COUNT_OF(gpu->waiting); i++)
        free(gpu->waiting[i].keys);
    free(gpu->loss);
}
