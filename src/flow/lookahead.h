/*
 * The look-ahead queue. While every memory has room, a step of the program gets its memory at once.
 * Once one is full, steps first wait here, so that evictions can go by the uses that follow.
 */
#ifndef SLUICE_FLOW_LOOKAHEAD_H
#define SLUICE_FLOW_LOOKAHEAD_H

#include "memory/grant.h"
#include "net/net.h"

#include <sluice/task.h>

struct lookahead {
    struct step *first, *last;
    int64_t count;
    double unmoved_since; /* when the oldest step became so */
};

/* A task of this rank, before it has memory. */
struct task_plan {
    const sluice_kernel *kernel;
    const void *value;
    size_t value_bytes;
    int64_t priority, flops;
    int place, count;
    bool is_background;
    struct claim *claims;
};

/* Each takes its turn in program order, now or later, and then sees its own flow->number. */
void lookahead_task(sluice_flow *flow, const struct task_plan *plan);
void lookahead_transfer(sluice_flow *flow, enum net_kind kind, int peer, struct datum *datum);

typedef void step_action(sluice_flow *flow, void *object, int argument);
/* For anything else that changes what the memories hold. */
void lookahead_call(sluice_flow *flow, step_action *action, void *object, int argument);
/* The same, for an action that reads `datum` in whichever memory has it. */
void lookahead_read(sluice_flow *flow, step_action *action, void *object, int argument,
                    struct datum *datum);

/* Give every step its turn, as must happen before any operation is queued in another way. */
void lookahead_flush(sluice_flow *flow);

#endif
