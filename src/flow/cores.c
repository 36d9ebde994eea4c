#include "flow/cores.h"

#include "base/status.h"
#include "flow/state.h"

#include <stdlib.h>

enum { NO_LEVEL = HEAP_EMPTY >> TICKET_BITS };

sluice_status cores_open(struct cores *cores, sluice_flow *flow, const struct core places[],
                         int count)
{
    cores->clock = flow->clock;
    cores->window = &flow->window;
    cores->workers = aligned_alloc(CACHE_LINE, (size_t)count * sizeof *cores->workers);
    cores->background.keys = malloc((size_t)flow->window.size * sizeof *cores->background.keys);
    if (!cores->workers || !cores->background.keys)
        return fail_memory("the workers");

    while (cores->count < count) {
        const int index = cores->count++;
        struct worker *worker = &cores->workers[index];
        *worker = (struct worker){.least_key = HEAP_EMPTY,
                                  .best_level = NO_LEVEL,
                                  .index = index,
                                  .core = &places[index],
                                  .flow = flow};
        worker->ready.keys = malloc((size_t)flow->window.size * sizeof *worker->ready.keys);
        if (!worker->ready.keys)
            return fail_memory("the workers' queues");
    }
    return SLUICE_OK;
}

void cores_close(struct cores *cores)
{
    for (int i = 0; i < cores->count; i++)
        free(cores->workers[i].ready.keys);
    free(cores->background.keys);
    free(cores->workers);
}

static unsigned level_of(uint64_t key)
{
    return (unsigned)(key >> TICKET_BITS);
}

static void unlock_queue(struct worker *worker)
{
    const uint64_t least = heap_least(&worker->ready);
    atomic_store_explicit(&worker->least_key, least, memory_order_relaxed);
    /* Sequentially consistent, so that either a sleeper sees the work or we see the sleeper. */
    if (atomic_load_explicit(&worker->best_level, memory_order_relaxed) != level_of(least))
        atomic_store(&worker->best_level, level_of(least));
    spin_unlock(&worker->lock);
}

static void enqueue(struct cores *cores, struct worker *worker, const struct op *op)
{
    if (op->priority > 0 &&
        atomic_load_explicit(&cores->urgent_worker, memory_order_relaxed) != worker->index)
        atomic_store_explicit(&cores->urgent_worker, worker->index, memory_order_relaxed);

    spin_lock(&worker->lock);
    heap_push(&worker->ready, op_key(op));
    unlock_queue(worker);
    cores_wake_one(cores, worker->index);
}

static struct op *dequeue(struct cores *cores, struct worker *worker)
{
    if (atomic_load(&worker->best_level) == NO_LEVEL)
        return NULL;
    spin_lock(&worker->lock);
    struct op *op = worker->ready.count ? window_op(cores->window, heap_pop(&worker->ready)) : NULL;
    unlock_queue(worker);
    return op;
}

/* Where the output is warm; else with the worker that released it; else with each in turn. */
static struct worker *best_worker(struct cores *cores, const struct op *op, struct worker *from)
{
    const int last =
        op->anchor ? atomic_load_explicit(&op->anchor->last_worker, memory_order_relaxed) : -1;
    if (last >= 0 && (!from || from->core->domain != cores->workers[last].core->domain))
        return &cores->workers[last];
    if (from)
        return from;

    const unsigned turn = atomic_load_explicit(&cores->next_in_turn, memory_order_relaxed);
    atomic_store_explicit(&cores->next_in_turn, (turn + 1) % (unsigned)cores->count,
                          memory_order_relaxed);
    return &cores->workers[turn];
}

static void push_background(struct cores *cores, const struct op *op)
{
    spin_lock(&cores->background_lock);
    heap_push(&cores->background, op_key(op));
    atomic_store(&cores->has_background, true);
    spin_unlock(&cores->background_lock);
    cores_wake_one(cores, 1);
}

struct op *cores_take_background(struct cores *cores)
{
    if (!atomic_load(&cores->has_background))
        return NULL;
    spin_lock(&cores->background_lock);
    struct heap *ready = &cores->background;
    struct op *op = ready->count ? window_op(cores->window, heap_pop(ready)) : NULL;
    atomic_store(&cores->has_background, ready->count > 0);
    spin_unlock(&cores->background_lock);
    return op;
}

void cores_push(struct cores *cores, struct op *op, struct worker *from)
{
    if (op->priority == BACKGROUND_PRIORITY) {
        push_background(cores, op);
        return;
    }
    struct worker *worker = best_worker(cores, op, from);
    if (worker == from && (!from->held || op_key(op) < op_key(from->held))) {
        cores_unhold(cores, from);
        from->held = op;
    } else {
        enqueue(cores, worker, op);
    }
}

void cores_unhold(struct cores *cores, struct worker *worker)
{
    if (worker->held)
        enqueue(cores, worker, worker->held);
    worker->held = NULL;
}

/* Looking at two other queues a task lets priorities act across workers without a shared queue. */
static struct op *steal_more_urgent(struct cores *cores, struct worker *worker, unsigned level)
{
    if (++worker->next_rival == cores->count)
        worker->next_rival = 0;
    const int rivals[] = {atomic_load_explicit(&cores->urgent_worker, memory_order_relaxed),
                          worker->next_rival};
    for (int i = 0; i < 2; i++) {
        struct worker *rival = &cores->workers[rivals[i]];
        if (atomic_load_explicit(&rival->best_level, memory_order_relaxed) < level)
            return dequeue(cores, rival);
    }
    return NULL;
}

/* From those who share the thief's cache first. */
static struct op *steal(struct cores *cores, struct worker *thief)
{
    for (int far = 0; far < 2; far++) {
        for (int step = 1; step < cores->count; step++) {
            struct worker *victim = &cores->workers[(thief->index + step) % cores->count];
            if ((victim->core->domain != thief->core->domain) != far)
                continue;
            struct op *op = dequeue(cores, victim);
            if (op)
                return op;
        }
    }
    return NULL;
}

struct op *cores_take(struct cores *cores, struct worker *worker)
{
    const uint64_t queued = atomic_load_explicit(&worker->least_key, memory_order_relaxed);
    const uint64_t held = worker->held ? op_key(worker->held) : HEAP_EMPTY;
    const uint64_t best = held < queued ? held : queued;

    struct op *op = best == HEAP_EMPTY ? NULL : steal_more_urgent(cores, worker, level_of(best));
    if (!op && held < queued) {
        op = worker->held;
        worker->held = NULL;
    }
    cores_unhold(cores, worker);
    if (!op)
        op = dequeue(cores, worker);
    return op ? op : steal(cores, worker);
}

/* Whoever clears the flag takes the worker off the count. */
static bool end_sleep(struct cores *cores, struct worker *worker)
{
    const bool was_asleep =
        atomic_load(&worker->is_asleep) && atomic_exchange(&worker->is_asleep, false);
    if (was_asleep)
        atomic_fetch_sub(&cores->sleepers, 1);
    return was_asleep;
}

bool cores_wake(struct cores *cores, struct worker *worker)
{
    const bool was_asleep = end_sleep(cores, worker);
    if (was_asleep)
        cores->clock->wake(cores->clock, &worker->parker);
    return was_asleep;
}

void cores_wake_one(struct cores *cores, int near)
{
    for (int step = 0; step < cores->count && atomic_load(&cores->sleepers) > 0; step++)
        if (cores_wake(cores, &cores->workers[(near + step) % cores->count]))
            return;
}

void cores_announce_sleep(struct cores *cores, struct worker *worker)
{
    atomic_fetch_add(&cores->sleepers, 1);
    atomic_store(&worker->is_asleep, true);
}

bool cores_have_work(struct cores *cores)
{
    for (int i = 0; i < cores->count; i++)
        if (atomic_load(&cores->workers[i].best_level) != NO_LEVEL)
            return true;
    return atomic_load(&cores->open_loops) > 0 || atomic_load(&cores->has_background);
}

void cores_sleep(struct cores *cores, struct worker *worker, double seconds)
{
    if (seconds != 0 && !cores_have_work(cores))
        cores->clock->park(cores->clock, &worker->parker, seconds);
    end_sleep(cores, worker);
}
