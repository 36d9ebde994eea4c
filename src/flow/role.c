#include "flow/role.h"

#include "flow/state.h"

void role_post(struct role *role, struct op *op)
{
    sluice_flow *flow = role->flow;
    const bool was_idle = atomic_fetch_add(&role->load, 1) == 0;
    op->next = atomic_load(&role->inbox);
    while (!atomic_compare_exchange_weak(&role->inbox, &op->next, op))
        continue;

    if (role->runner == BY_CALLER)
        cores_wake(&flow->cores, caller_of(&flow->cores));
    else if (was_idle || role->runner == BY_OWN_CORE || atomic_load(&flow->cores.sleepers) ||
             flow_is_dry(flow))
        flow->clock->wake(flow->clock, &role->parker);
}

static struct op *empty_inbox(struct role *role)
{
    struct op *oldest_first = NULL;
    struct op *op = atomic_load(&role->inbox) ? atomic_exchange(&role->inbox, NULL) : NULL;
    while (op) {
        struct op *older = op->next;
        op->next = oldest_first;
        oldest_first = op;
        op = older;
    }
    return oldest_first;
}

bool role_take_turn(struct role *role, struct worker *worker)
{
    if (!atomic_load(&role->load) || !spin_try_lock(&role->turn))
        return false;
    task_enter(); /* a driver may do a task's work only when it is polled */
    const bool progressed = role->step(role, empty_inbox(role), worker);
    task_leave();
    spin_unlock(&role->turn);
    return progressed;
}

void role_finish(struct role *role, struct op *op, struct worker *worker)
{
    if (op != &role->flow->roll.op) /* rounds go on during a stall */
        count_step(&role->steps);
    atomic_fetch_sub(&role->load, 1);
    op_finish(role->flow, op, worker);
}
