#include "flow/window.h"

#include "base/number.h"
#include "base/status.h"
#include "flow/state.h"

#include <stdlib.h>

/* Counted as unmet while an operation is built, so that it cannot start too soon. */
enum { BUILDING = 1 << 30 };
/* The roles get a turn at least this often while a program submits without blocking. */
enum { OPS_BETWEEN_TURNS = 64 };

struct edge op_finished_mark;

sluice_status window_open(struct window *window, int64_t size)
{
    uint64_t capacity = 1;
    while (capacity < (uint64_t)size)
        capacity *= 2;
    *window = (struct window){.mask = capacity - 1, .size = size, .oldest = 1, .next = 1};
    list_init(&window->garbage);
    window->ring = aligned_alloc(CACHE_LINE, capacity * sizeof *window->ring);

    /* With two chunks, one can always be reused once the window is empty. */
    if (!window->ring || !pool_refill(&window->pool, 0, 0, 0) ||
        !pool_refill(&window->pool, 0, 0, 0))
        return fail_memory("the window of tasks");
    return SLUICE_OK;
}

static void free_garbage(struct window *window)
{
    struct list *link = window->garbage.next;
    while (link != &window->garbage) {
        struct copy *copy = CONTAINER_OF(link, struct copy, link);
        if (copy->usage.writer >= window->oldest)
            break;
        link = link->next;
        list_remove(&copy->link);
        free(copy);
    }
}

void window_close(struct window *window)
{
    if (window->ring)
        free_garbage(window);
    pool_free(&window->pool);
    free(window->ring);
}

/* Let finished operations leave, and block until all before `end` have. */
static void advance(sluice_flow *flow, ticket end)
{
    struct window *window = &flow->window;
    for (; window->oldest < window->next; window->oldest++) {
        const struct op *op = window_op(window, window->oldest);
        if (!op_is_finished(op)) {
            if (window->oldest >= end)
                break;
            flow_await(flow, end - 1); /* the others are then likely done: fewer wakes */
            flow_await(flow, window->oldest);
        }
        if (op->timing)
            trace_record(flow, op);
        if (op->ticket % GRAIN_SAMPLE == 0)
            task_review(flow, op);
    }
    free_garbage(window);
}

bool window_is_idle(sluice_flow *flow)
{
    advance(flow, 0);
    return flow->window.oldest == flow->window.next;
}

const struct op *window_blocking_transfer(const struct window *window)
{
    for (ticket at = window->oldest; at < window->next; at++) {
        const struct op *op = window_op(window, at);
        if (!op_is_finished(op))
            return op->kind == OP_TRANSFER ? op : NULL;
    }
    return NULL;
}

void window_drain(sluice_flow *flow)
{
    advance(flow, flow->window.next);
}

static void *take(struct window *window, size_t bytes)
{
    return pool_take(&window->pool, bytes, window->next, window->oldest);
}

struct op *op_begin(sluice_flow *flow, enum op_kind kind, size_t payload_bytes)
{
    struct window *window = &flow->window;
    if (window->next - window->oldest == (uint64_t)window->size)
        advance(flow, window->oldest + (uint64_t)divide_up(window->size, 16));
    if (window->next % OPS_BETWEEN_TURNS == 0) {
        flow_take_turns(flow);
        advance(flow, 0);
    }

    const bool is_timed = flow->trace.events && kind != OP_JOIN;
    const size_t timing_at = (size_t)round_up((int64_t)payload_bytes, POOL_ALIGNMENT);
    const size_t bytes = timing_at + (is_timed ? 2 * POOL_ALIGNMENT : 0);
    _Static_assert(sizeof(struct timing) <= 2 * POOL_ALIGNMENT, "it fits behind the payload");
    char *payload = take(window, bytes);
    if (!payload) {
        window_drain(flow);
        payload = take(window, bytes);
        if (!payload)
            return NULL;
    }

    struct op *op = window_op(window, window->next);
    atomic_init(&op->successors, NULL);
    atomic_init(&op->unmet, BUILDING);
    op->priority = 0;
    op->kind = (int8_t)kind;
    op->place = HOST;
    op->ticket = window->next;
    op->number = flow->number;
    op->payload = payload;
    op->anchor = NULL;
    op->timing = is_timed ? (struct timing *)(payload + timing_at) : NULL;
    if (is_timed)
        *op->timing = (struct timing){.track = -1};
    window->edges = 0;
    return op;
}

void op_after(sluice_flow *flow, struct op *op, ticket earlier)
{
    struct window *window = &flow->window;
    if (earlier < window->oldest || earlier == op->ticket)
        return;
    struct op *predecessor = window_op(window, earlier);
    struct edge *first = atomic_load(&predecessor->successors);
    if (first == OP_FINISHED)
        return;

    struct edge *edge = take(window, sizeof *edge);
    if (!edge) { /* waiting needs no memory */
        flow_await(flow, earlier);
        return;
    }
    /* Nobody else adds edges, so the exchange fails only if the predecessor has just finished. */
    *edge = (struct edge){first, op};
    window->edges += atomic_compare_exchange_strong(&predecessor->successors, &first, edge);
}

void op_reads(sluice_flow *flow, struct op *op, struct copy *copy, struct reader *entry)
{
    struct usage *usage = &copy->usage;
    op_after(flow, op, usage->writer);
    *entry = (struct reader){usage->readers, usage->last_reader};
    usage->readers = entry;
    usage->last_reader = op->ticket;
}

void op_writes(sluice_flow *flow, struct op *op, struct copy *copy)
{
    struct usage *usage = &copy->usage;
    op_after(flow, op, usage->writer);
    struct reader entry = {usage->readers, usage->last_reader};
    for (; entry.previous_ticket >= flow->window.oldest; entry = *entry.previous)
        op_after(flow, op, entry.previous_ticket);
    *usage = (struct usage){.writer = op->ticket};
}

bool window_is_clear_for(const struct window *window, const struct copy *copy, bool writes)
{
    struct reader entry = {copy->usage.readers, copy->usage.last_reader};
    for (; writes && entry.previous_ticket >= window->oldest; entry = *entry.previous)
        if (!window_is_finished(window, entry.previous_ticket))
            return false;
    return window_is_finished(window, copy->usage.writer);
}

static void dispatch(sluice_flow *flow, struct op *op, struct worker *worker)
{
    if (op->kind == OP_TRANSFER)
        role_post(&flow->network.role, op);
    else if (op->place == DISK)
        disk_role_post(flow, op);
    else if (op->place != HOST)
        role_post(&flow->gpus[op->place].role, op);
    else
        cores_push(&flow->cores, op, worker);
}

ticket op_publish(sluice_flow *flow, struct op *op)
{
    const int excess = BUILDING - flow->window.edges;
    const ticket published = flow->window.next++;
    if (excess == BUILDING || atomic_fetch_sub(&op->unmet, excess) == excess) {
        if (op->kind == OP_JOIN)
            op_finish(flow, op, NULL);
        else
            dispatch(flow, op, NULL);
    }
    return published;
}

bool op_is_ready(const struct op *op)
{
    const int unmet = atomic_load(&op->unmet);
    return unmet == 0 || unmet == BUILDING;
}

void op_finish(sluice_flow *flow, struct op *op, struct worker *worker)
{
    /* Joins finish at once, from a list, since a chain of them could overflow the stack. */
    struct op *joins = NULL;
    while (op) {
        struct edge *edge = atomic_exchange(&op->successors, OP_FINISHED);
        if (atomic_load(&flow->awaited) == op)
            cores_wake(&flow->cores, caller_of(&flow->cores));

        while (edge) {
            struct op *successor = edge->successor;
            edge = edge->next;        /* the edge dies with its successor */
            __builtin_prefetch(edge); /* it is cold, like the successor */
            if (atomic_fetch_sub(&successor->unmet, 1) != 1)
                continue;
            if (successor->kind == OP_JOIN) {
                successor->next = joins;
                joins = successor;
            } else {
                dispatch(flow, successor, worker);
            }
        }
        op = joins;
        joins = op ? op->next : NULL;
    }
}
