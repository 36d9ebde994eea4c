/*
 * The window: a ring of the operations in flight, which enter and leave in program order.
 * Only the submitting thread builds operations, one at a time, so that needs no lock.
 */
#ifndef SLUICE_FLOW_WINDOW_H
#define SLUICE_FLOW_WINDOW_H

#include "flow/op.h"
#include "flow/pool.h"

struct worker;

struct window {
    struct op *ring;
    uint64_t mask;
    int64_t size;

    alignas(CACHE_LINE) ticket oldest; /* every earlier operation has finished and left */
    ticket next;
    int edges; /* of the operation that is being built */
    struct pool pool;
    struct list garbage; /* released copies; each is freed when its last user has left */
};

sluice_status window_open(struct window *window, int64_t size);
void window_close(struct window *window);

/* Takes a ticket or an op_key(). */
static inline struct op *window_op(const struct window *window, uint64_t key)
{
    return &window->ring[key & window->mask];
}

static inline bool window_is_finished(const struct window *window, ticket operation)
{
    return operation < window->oldest || op_is_finished(window_op(window, operation));
}

/* Whether a use of the copy would have nothing to wait for. */
bool window_is_clear_for(const struct window *window, const struct copy *copy, bool writes);

/*
 * Start to build an operation, once the window has room. It returns NULL only if there is no
 * memory for a payload of more than POOL_CHUNK_BYTES / 2.
 */
struct op *op_begin(sluice_flow *flow, enum op_kind kind, size_t payload_bytes);
void op_after(sluice_flow *flow, struct op *op, ticket earlier);
void op_reads(sluice_flow *flow, struct op *op, struct copy *copy, struct reader *entry);
void op_writes(sluice_flow *flow, struct op *op, struct copy *copy);
/* From here on it may run. */
ticket op_publish(sluice_flow *flow, struct op *op);

/* Release those who wait for `op`. Any thread may call; `worker` is NULL on a role's own. */
void op_finish(sluice_flow *flow, struct op *op, struct worker *worker);

/* Whether a published operation has nothing left to wait for. */
bool op_is_ready(const struct op *op);
/* The oldest operation that has not finished, if it is a transfer; or NULL. */
const struct op *window_blocking_transfer(const struct window *window);

/* Whether every operation has finished. */
bool window_is_idle(sluice_flow *flow);
/* Block until every operation has finished and left. */
void window_drain(sluice_flow *flow);

#endif
