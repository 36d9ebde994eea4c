/* The one place where a flow blocks: step the roles, run what is ready, and idle on the clock. */
#include "flow/state.h"

#include <math.h>

/* Seconds. Spinning saves the cost of a wake, and an idle flow soon uses no CPU at all. */
static const double BRIEF_SPIN = 50e-6;
static const double POLLING_SPIN = 2; /* a message may need many polls that show no progress */
static const double SHORTEST_NAP = 20e-6;
static const double LONGEST_NAP = 1e-3;
static const double WATCH_INTERVAL = 0.1;
static const double LOOK_INTERVAL = 0.25;

/* Steps in a row for one role; each may make more of its own operations ready. */
enum { STEPS_A_TURN = 4 };

static bool may_take_turn(const struct role *role, const struct worker *worker)
{
    return role->runner == BY_ANY_WORKER || (role->runner == BY_CALLER && worker->index == 0);
}

static bool take_turns(sluice_flow *flow, struct worker *worker)
{
    bool progressed = false;
    for (int i = 0; i < flow->role_count; i++) {
        struct role *role = flow->roles[i];
        if (may_take_turn(role, worker))
            for (int step = 0; step < STEPS_A_TURN && role_take_turn(role, worker); step++)
                progressed = true;
    }
    return progressed;
}

void flow_take_turns(sluice_flow *flow)
{
    if (take_turns(flow, caller_of(&flow->cores)))
        cores_unhold(&flow->cores, caller_of(&flow->cores));
}

static bool has_loaded_role(sluice_flow *flow, enum role_runner runner)
{
    for (int i = 0; i < flow->role_count; i++)
        if (flow->roles[i]->runner == runner && atomic_load(&flow->roles[i]->load))
            return true;
    return false;
}

/* How long a thread has had nothing to do; `since` is negative while it is busy. */
static double idle_time(sluice_flow *flow, double *since)
{
    const double now = flow->clock->now(flow->clock);
    if (*since < 0)
        *since = now;
    return now - *since;
}

/* Returns false if it is time to sleep instead. */
static bool spin(const sluice_flow *flow, double idle, double limit)
{
    if (flow->hardware.placement.crowded || flow_is_dry(flow) || idle >= limit)
        return false;
    if (idle > BRIEF_SPIN)
        sched_yield();
    for (int i = 0; i < 16; i++)
        cpu_relax();
    return true;
}

static double nap_after(double idle)
{
    return fmin(fmax(idle / 8, SHORTEST_NAP), LONGEST_NAP);
}

static bool is_released(sluice_flow *flow, const struct op *awaited)
{
    return awaited ? op_is_finished(awaited) : atomic_load(&flow->is_stopping);
}

/* Whether an idle caller looks into what it waits for. A plan runs only sound programs. */
static bool looks(const sluice_flow *flow)
{
    return flow->ranks > 1 && !flow_is_dry(flow);
}

static void idle_worker(sluice_flow *flow, struct worker *worker, const struct op *awaited,
                        double idle)
{
    const bool polls =
        awaited && (has_loaded_role(flow, BY_CALLER) || has_loaded_role(flow, BY_ANY_WORKER));
    if (spin(flow, idle, polls ? POLLING_SPIN : BRIEF_SPIN))
        return;

    cores_announce_sleep(&flow->cores, worker);
    double seconds = awaited && (flow->watcher || looks(flow)) ? WATCH_INTERVAL : FOREVER;
    if (awaited && has_loaded_role(flow, BY_CALLER))
        seconds = atomic_load(&flow->network.role.inbox) ? 0 : nap_after(idle);
    cores_sleep(&flow->cores, worker, is_released(flow, awaited) ? 0 : seconds);
}

static const char *work_name(const struct op *op)
{
    if (op->kind == OP_TASK)
        return kernel_name(op->task->kernel);
    return op->queued->move.from ? "copy" : "fill";
}

static void run_on_core(sluice_flow *flow, struct worker *worker, struct op *op)
{
    const char *outer = worker_begin(worker, work_name(op));
    meter_set(&worker->meter, flow->clock, true);
    trace_start(flow, op, worker->index);
    if (flow->clock->spend && !flow_is_dry(flow))
        flow->clock->spend(flow->clock, op->kind == OP_TASK ? (double)op->task->flops : 0);

    if (op->kind == OP_MOVE) {
        task_run_move(flow, op);
    } else {
        if (!flow_has_failed_by(flow, op->number))
            task_run(flow, op, worker, NULL);
        derived_leave(flow, op->task);
        add_flops(&worker->flops, op->task->flops);
        if (op->anchor)
            atomic_store_explicit(&op->anchor->last_worker, worker->index, memory_order_relaxed);
    }
    trace_end(flow, op);
    worker_end(worker, outer);
    op_finish(flow, op, worker);
}

void flow_run_fine_tasks(sluice_flow *flow)
{
    struct worker *caller = caller_of(&flow->cores);
    for (struct op *op; (op = cores_take(&flow->cores, caller));) {
        if (op->kind != OP_TASK || !grain_is_fine(flow->grains, op->task->kernel)) {
            cores_push(&flow->cores, op, caller);
            break;
        }
        const double start = flow->clock->now(flow->clock);
        run_on_core(flow, caller, op);
        if (flow->clock->now(flow->clock) - start > GRAIN_MOST_CREDIT)
            break;
    }
    meter_set(&caller->meter, flow->clock, false);
    cores_unhold(&flow->cores, caller);
}

void flow_serve(sluice_flow *flow, struct worker *worker)
{
    worker->is_serving = true;
    for (;;) {
        take_turns(flow, worker);
        struct op *op = cores_take(&flow->cores, worker);
        if (!op)
            break;
        run_on_core(flow, worker, op);
    }
    worker->is_serving = false;
}

static void report_progress(sluice_flow *flow)
{
    const double now = flow->clock->now(flow->clock);
    if (now < flow->next_watch)
        return;
    flow->next_watch = now + WATCH_INTERVAL;

    double flops = 0;
    for (int i = 0; i < flow->cores.count; i++)
        flops += atomic_load_explicit(&flow->cores.workers[i].flops, memory_order_relaxed);
    for (int i = 0; i < flow->hardware.gpu_count; i++)
        flops += atomic_load_explicit(&flow->gpus[i].flops, memory_order_relaxed);
    flow->watcher(flow->watcher_context, flops);
}

/* Work until `awaited` has finished or, without one, until the flow stops. */
static void work(sluice_flow *flow, struct worker *worker, const struct op *awaited)
{
    double idle_since = -1;
    double next_look = LOOK_INTERVAL;
    while (!is_released(flow, awaited)) {
        const bool progressed = take_turns(flow, worker);
        struct op *op = cores_take(&flow->cores, worker);
        const bool has_helped = !op && slices_help(&flow->cores, worker);
        if (!op && !has_helped)
            op = cores_take_background(&flow->cores);
        if (op)
            run_on_core(flow, worker, op);
        const bool has_worked = op || has_helped;
        meter_set(&worker->meter, flow->clock, has_worked);
        const double idle = has_worked || progressed ? -1 : idle_time(flow, &idle_since);
        if (idle < 0) {
            idle_since = -1;
            next_look = LOOK_INTERVAL;
        } else if (idle >= next_look && awaited && looks(flow)) {
            next_look = idle + LOOK_INTERVAL;
            stall_note_wait(flow, awaited);
            roll_call_tend(flow, awaited);
        } else {
            idle_worker(flow, worker, awaited, idle);
        }
        if (awaited && flow->watcher)
            report_progress(flow);
    }
}

void flow_await(sluice_flow *flow, ticket operation)
{
    if (!window_is_finished(&flow->window, operation))
        flow_await_op(flow, window_op(&flow->window, operation));
}

/* It nests, when a look finds that the ranks must compare their programs. */
void flow_await_op(sluice_flow *flow, struct op *op)
{
    struct worker *caller = caller_of(&flow->cores);
    struct op *outer = atomic_exchange(&flow->awaited, op);
    work(flow, caller, op);
    meter_set(&caller->meter, flow->clock, false);
    atomic_store(&flow->awaited, outer);

    cores_unhold(&flow->cores, caller);
    /* A wake that was meant to get some work done may have gone to the caller. */
    if (flow->cores.count > 1 && cores_have_work(&flow->cores))
        cores_wake_one(&flow->cores, 1);
}

static void enter_thread(sluice_flow *flow, const struct core *core)
{
    if (!flow_is_dry(flow))
        blas_threads_enter_worker();
    if (core && flow->hardware.placement.bind)
        core_bind(core);
}

void worker_main(void *argument)
{
    struct worker *worker = argument;
    enter_thread(worker->flow, worker->core);
    work(worker->flow, worker, NULL);
}

void role_main(void *argument)
{
    struct role *role = argument;
    sluice_flow *flow = role->flow;
    const bool has_core = role->runner == BY_OWN_CORE;
    enter_thread(flow, role->core);

    double idle_since = -1;
    while (!atomic_load(&flow->is_stopping)) {
        if (role_take_turn(role, NULL)) {
            idle_since = -1;
            continue;
        }
        const double idle = idle_time(flow, &idle_since);
        const bool is_loaded = atomic_load(&role->load);
        if (has_core && spin(flow, idle, is_loaded ? POLLING_SPIN : BRIEF_SPIN))
            continue;
        /* While all workers are up they take the turns, and each wake here only disturbs one. */
        const bool is_needed = has_core || atomic_load(&flow->cores.sleepers);
        const double nap = is_needed ? nap_after(idle) : LONGEST_NAP;
        flow->clock->park(flow->clock, &role->parker,
                          is_loaded && !flow_is_dry(flow) ? nap : FOREVER);
    }
}
