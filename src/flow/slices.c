/* A kernel's parallel loop, from which idle workers take slices. */
#include "flow/state.h"

/* Most slices are over sooner than a sleeping thread could be woken. */
enum { SPINS_FOR_HELPERS = 4096 };

/* The next index of the owner's loop, or -1. A helper is counted until its slice has run. */
static int64_t claim_slice(struct cores *cores, struct worker *owner, bool as_helper)
{
    struct slices *loop = &owner->slices;
    int64_t index = -1;
    spin_lock(&owner->lock);
    if (loop->next < loop->count) {
        index = loop->next++;
        count_step(&loop->begun);
        atomic_fetch_add(&loop->helpers, as_helper);
        if (loop->next == loop->count) {
            atomic_store(&loop->is_open, false);
            atomic_fetch_sub(&cores->open_loops, 1);
        }
    }
    spin_unlock(&owner->lock);
    return index;
}

static void run_slice(struct worker *owner, int64_t index)
{
    struct slices *loop = &owner->slices;
    status_clear_message();
    const sluice_status status = loop->run(loop->context, index);
    if (status) {
        spin_lock(&owner->lock);
        failure_keep_first(&loop->failure, index, status, 0, sluice_error_message());
        spin_unlock(&owner->lock);
    }
}

sluice_status slices_run(struct cores *cores, struct worker *owner, int64_t count,
                         sluice_slice *run, void *context, bool is_background)
{
    struct slices *loop = &owner->slices;
    spin_lock(&owner->lock);
    loop->run = run;
    loop->context = context;
    loop->next = 0;
    loop->failure.number = NO_FAILURE;
    loop->count = count;
    atomic_store(&loop->is_open, true);
    atomic_fetch_add(&cores->open_loops, 1);
    spin_unlock(&owner->lock);
    for (int64_t i = 1; i < count && i < cores->count; i++)
        cores_wake_one(cores, owner->index);

    for (int64_t index; (index = claim_slice(cores, owner, false)) >= 0;) {
        run_slice(owner, index);
        if (is_background)
            flow_serve(owner->flow, owner);
    }
    const int spins = owner->flow->hardware.placement.crowded ? 0 : SPINS_FOR_HELPERS;
    for (int spin = 0; spin < spins && atomic_load(&loop->helpers); spin++)
        cpu_relax();
    while (atomic_load(&loop->helpers))
        cores->clock->park(cores->clock, &owner->parker, FOREVER);
    return loop->failure.number == NO_FAILURE
               ? SLUICE_OK
               : sluice_fail(loop->failure.status, "%s", loop->failure.message);
}

bool slices_help(struct cores *cores, struct worker *helper)
{
    for (int step = 1; step < cores->count && atomic_load(&cores->open_loops); step++) {
        struct worker *owner = &cores->workers[(helper->index + step) % cores->count];
        struct slices *loop = &owner->slices;
        const int64_t index = atomic_load(&loop->is_open) ? claim_slice(cores, owner, true) : -1;
        if (index < 0)
            continue;
        meter_set(&helper->meter, cores->clock, true);
        task_enter();
        run_slice(owner, index);
        task_leave();
        if (atomic_fetch_sub(&loop->helpers, 1) == 1)
            cores->clock->wake(cores->clock, &owner->parker);
        return true;
    }
    return false;
}
