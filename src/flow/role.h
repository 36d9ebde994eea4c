/*
 * A role drives a GPU or the network in steps that never block. It has a core to itself where
 * one is spare. Otherwise the workers take turns at it between tasks, backed by a napping thread.
 */
#ifndef SLUICE_FLOW_ROLE_H
#define SLUICE_FLOW_ROLE_H

#include "base/clock.h"
#include "base/heap.h"
#include "flow/fusion.h"
#include "flow/meter.h"
#include "flow/op.h"

struct worker;

enum role_runner {
    BY_ANY_WORKER,
    BY_OWN_CORE,
    BY_CALLER /* alone, since the MPI thread level allows no other */
};

struct role {
    /* Takes newly ready operations, oldest first. Returns whether anything happened. */
    bool (*step)(struct role *role, struct op *ready, struct worker *worker);
    sluice_flow *flow;
    enum role_runner runner;
    const struct core *core; /* its own */
    struct thread thread;
    struct parker parker;

    alignas(CACHE_LINE) struct spinlock turn;
    _Atomic(struct op *) inbox;
    atomic_int load; /* operations posted and not finished */
    _Atomic uint64_t steps;
};

void role_post(struct role *role, struct op *op);
/* Step the role, unless it is idle or another thread is at it. */
bool role_take_turn(struct role *role, struct worker *worker);
void role_finish(struct role *role, struct op *op, struct worker *worker);

struct network_role {
    struct role role;
    struct list in_flight;
    atomic_bool is_broken;
    _Atomic int64_t bytes_sent; /* in tiles */
    int tiles_being_sent;
    struct meter meter;
};

void network_role_init(struct network_role *network, sluice_flow *flow);

struct lane {
    int oldest, count;
    struct op *ops[LANE_DEPTH]; /* each a list, by `next`, of what one launch serves */
    struct device_slot slots[LANE_DEPTH];
    double free_since;
};

struct gpu_role {
    struct role role;
    struct device *device;
    int index;
    struct heap waiting[LANE_URGENT + 1]; /* uploads, downloads and tasks */
    struct fusion fusion;
    struct lane lanes[LANE_COUNT];
    char *loss; /* why the device is lost; empty while it works */
    _Atomic double flops;
    struct meter meters[LANE_URGENT + 1]; /* as `waiting` */
};

sluice_status gpu_role_init(struct gpu_role *gpu, sluice_flow *flow, int index);
/* After a wait: a lost GPU took values with it, so no later task may run or be read. */
void gpu_role_keep_failing(struct gpu_role *gpu);
void gpu_role_destroy(struct gpu_role *gpu);

#endif
