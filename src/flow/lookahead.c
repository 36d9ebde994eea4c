#include "flow/lookahead.h"

#include "base/number.h"
#include "flow/state.h"
#include "memory/cache.h"
#include "memory/future.h"

#include <stdlib.h>
#include <string.h>

/* Seconds. A program that submits slowly must not leave the machine idle for a better plan. */
static const double PATIENCE = 0.05;

enum step_kind { STEP_TASK, STEP_TRANSFER, STEP_CALL };

struct step {
    struct step *next;
    int64_t number;
    enum step_kind kind;
    int use_count;
    union {
        struct task_plan task;
        struct {
            enum net_kind kind;
            int peer;
        } transfer;
        struct {
            step_action *action;
            void *object;
            int argument;
        } call;
    };
    struct foreseen uses[]; /* a task's claims and value follow */
};

static void perform(sluice_flow *flow, const struct step *step)
{
    if (step->kind == STEP_TRANSFER)
        flow_transfer(flow, step->transfer.kind, step->transfer.peer, step->uses[0].datum);
    else if (step->kind == STEP_CALL)
        step->call.action(flow, step->call.object, step->call.argument);
    else if (!flow_has_failed_by(flow, step->number))
        task_queue(flow, &step->task);
}

static void take_oldest(sluice_flow *flow)
{
    struct lookahead *queue = &flow->lookahead;
    struct step *step = queue->first;
    const int64_t newest = flow->number;
    queue->first = step->next;
    queue->count--;

    flow->number = step->number;
    perform(flow, step);
    for (int i = 0; i < step->use_count; i++)
        future_pass(&flow->memory, &step->uses[i]);
    /* A task's discards come first, or a tile that it has just left dead would be stored. */
    if ((!queue->first || queue->first->use_count) && !flow_has_failed_by(flow, step->number))
        cache_keep_lead(&flow->memory);
    flow->number = newest;
    free(step);
    queue->unmoved_since = flow->clock->now(flow->clock);
}

void lookahead_flush(sluice_flow *flow)
{
    while (flow->lookahead.first)
        take_oldest(flow);
}

/* NULL if the step should take its turn now, which needs no memory. */
static struct step *begin_step(sluice_flow *flow, enum step_kind kind, int uses, size_t extra)
{
    if (!flow->lookahead.first && !(uses && flow->memory.is_tight))
        return NULL;
    struct step *step = malloc(sizeof *step + (size_t)uses * sizeof step->uses[0] + extra);
    if (step)
        *step = (struct step){.number = flow->number, .kind = kind, .use_count = uses};
    else
        lookahead_flush(flow);
    return step;
}

static void append(sluice_flow *flow, struct step *step)
{
    struct lookahead *queue = &flow->lookahead;
    const double now = flow->clock->now(flow->clock);
    for (int i = 0; i < step->use_count; i++)
        future_add(&flow->memory, &step->uses[i]);
    if (!queue->first)
        queue->unmoved_since = now;
    *(queue->first ? &queue->last->next : &queue->first) = step;
    queue->last = step;

    if (++queue->count > flow->window.size)
        take_oldest(flow);
    else if (now > queue->unmoved_since + PATIENCE && window_is_idle(flow))
        lookahead_flush(flow);
}

void lookahead_task(sluice_flow *flow, const struct task_plan *plan)
{
    const size_t claim_bytes = (size_t)plan->count * sizeof *plan->claims;
    struct step *step =
        begin_step(flow, STEP_TASK, plan->count, claim_bytes + POOL_ALIGNMENT + plan->value_bytes);
    if (!step) {
        task_queue(flow, plan);
        return;
    }
    const sluice_status status = grant_check(&flow->memory, plan->place, plan->claims, plan->count);
    if (status) {
        task_refuse(flow, plan, status);
        free(step);
        return;
    }

    char *claims = (char *)&step->uses[plan->count];
    char *value = claims + claim_bytes + (-(uintptr_t)(claims + claim_bytes) % POOL_ALIGNMENT);
    step->task = *plan;
    for (int i = 0; i < plan->count; i++)
        step->uses[i] = (struct foreseen){
            .datum = plan->claims[i].datum, .place = plan->place, .writes = plan->claims[i].writes};
    if (plan->count)
        step->task.claims = memcpy(claims, plan->claims, claim_bytes);
    if (plan->value)
        step->task.value = memcpy(value, plan->value, plan->value_bytes);
    append(flow, step);
}

void lookahead_transfer(sluice_flow *flow, enum net_kind kind, int peer, struct datum *datum)
{
    struct step *step = begin_step(flow, STEP_TRANSFER, 1, 0);
    if (!step) {
        flow_transfer(flow, kind, peer, datum);
        return;
    }
    step->transfer.kind = kind;
    step->transfer.peer = peer;
    step->uses[0] = (struct foreseen){.datum = datum, .place = HOST, .writes = kind != NET_SEND};
    append(flow, step);
}

void lookahead_read(sluice_flow *flow, step_action *action, void *object, int argument,
                    struct datum *datum)
{
    struct step *step = begin_step(flow, STEP_CALL, datum != NULL, 0);
    if (!step) {
        action(flow, object, argument);
        return;
    }
    step->call.action = action;
    step->call.object = object;
    step->call.argument = argument;
    if (datum) /* no GPU need keep its copy for this, since the host's serves as well */
        step->uses[0] = (struct foreseen){.datum = datum, .place = HOST};
    append(flow, step);
}

void lookahead_call(sluice_flow *flow, step_action *action, void *object, int argument)
{
    lookahead_read(flow, action, object, argument, NULL);
}
