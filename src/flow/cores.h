/* The CPU workers: a queue of ready operations each, work stealing, slices and sleep. */
#ifndef SLUICE_FLOW_CORES_H
#define SLUICE_FLOW_CORES_H

#include "base/clock.h"
#include "base/heap.h"
#include "base/status.h"
#include "flow/meter.h"
#include "flow/window.h"
#include "machine/placement.h"

/* A kernel's parallel loop, guarded by its worker's lock. */
struct slices {
    sluice_slice *run;
    void *context;
    int64_t next, count;
    atomic_bool is_open;
    atomic_int helpers;
    _Atomic uint64_t begun; /* in all loops so far */
    struct failure failure; /* numbered by index */
};

struct worker {
    alignas(CACHE_LINE) struct spinlock lock;
    struct heap ready;
    _Atomic uint64_t least_key;

    /* Others read these often, so they change seldom. */
    alignas(CACHE_LINE) atomic_uint best_level; /* the priority part of `least_key` */
    atomic_bool is_asleep;
    int index;
    const struct core *core;
    sluice_flow *flow;
    struct parker parker;
    struct thread thread;
    struct slices slices;

    /* Its own. */
    alignas(CACHE_LINE) struct op *held; /* the best that it released itself, kept from thieves */
    int next_rival;
    bool is_serving; /* within a background task, whose loop is in use */
    _Atomic double flops;
    const char *_Atomic running; /* for a report of a stall, like the next */
    _Atomic uint64_t steps;
    struct meter meter;
};

struct cores {
    const struct clock *clock;
    const struct window *window;
    int count;
    struct worker *workers; /* the first is the submitting thread */

    alignas(CACHE_LINE) atomic_int sleepers;
    atomic_int open_loops;
    atomic_int urgent_worker; /* who was last given an operation of raised priority */
    alignas(CACHE_LINE) atomic_uint next_in_turn;

    /* Background tasks are long, so all workers can share one queue of them. */
    alignas(CACHE_LINE) struct spinlock background_lock;
    struct heap background;
    atomic_bool has_background;
};

static inline struct worker *caller_of(struct cores *cores)
{
    return &cores->workers[0];
}

sluice_status cores_open(struct cores *cores, sluice_flow *flow, const struct core places[],
                         int count);
void cores_close(struct cores *cores);

/* `from` is the worker that released `op` and will soon look for work, or NULL. */
void cores_push(struct cores *cores, struct op *op, struct worker *from);
/* The next operation for `worker` to run, or NULL. */
struct op *cores_take(struct cores *cores, struct worker *worker);
/* The oldest background task, or NULL. Take one only when no loop needs help. */
struct op *cores_take_background(struct cores *cores);
/* Let others have the operation that `worker` holds back, as it will not look for work now. */
void cores_unhold(struct cores *cores, struct worker *worker);

bool cores_have_work(struct cores *cores);
/* Returns whether it was asleep. */
bool cores_wake(struct cores *cores, struct worker *worker);
void cores_wake_one(struct cores *cores, int near);
/* Announce the sleep, check once more for a reason to stay up, and then sleep. */
void cores_announce_sleep(struct cores *cores, struct worker *worker);
void cores_sleep(struct cores *cores, struct worker *worker, double seconds);

sluice_status slices_run(struct cores *cores, struct worker *owner, int64_t count,
                         sluice_slice *run, void *context, bool is_background);
/* Run a slice of another worker's loop; returns whether there was one. */
bool slices_help(struct cores *cores, struct worker *helper);

#endif
