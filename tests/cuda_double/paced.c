/*
 * The paced mode: a simulation of each GPU's three engines, which catches up with the clock at
 * each call. An operation starts at the moment when the model frees it, whenever the host looks.
 */
#include "cuda_double/queue.h"

#include <time.h>

enum { NANOSECONDS = 1000000000, BOOKKEEPING_MOST = 16 /* bytes */ };

/* The moment up to which the model has run. */
static int64_t model_time;

static int64_t clock_now(void)
{
    if (machine.pace.clock_is_stopped)
        return machine.pace.stopped_time;
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (int64_t)time.tv_sec * NANOSECONDS + time.tv_nsec;
}

static void sleep_until(int64_t moment)
{
    if (machine.pace.clock_is_stopped) {
        machine.pace.stopped_time = moment;
        return;
    }
    const struct timespec time = {moment / NANOSECONDS, moment % NANOSECONDS};
    machine_unlock(NULL);
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL);
    machine_lock();
}

static void skip(void *args)
{
    (void)args;
}

/* A memset or a kernel of a few bytes still runs, since that is how a factorization reports. */
void paced_adopt(struct operation *operation, const struct work *work)
{
    static int64_t tickets;
    const struct cost *cost = &work->cost;
    operation->timing = (struct timing){cost->engine, tickets++, model_duration(cost), 0};
    if ((cost->kind != WORK_KERNEL && cost->kind != WORK_MEMSET) ||
        cost->bytes > BOOKKEEPING_MOST || work_bytes(work) > BOOKKEEPING_MOST)
        operation->run = skip;
}

static void pass_waits(void)
{
    for (int i = 0; i < busy_count; i++) {
        if (!busy[i]->first->run && reached(busy[i]->first->awaited)) {
            stream_finish_first(busy[i]);
            i = -1; /* that may have freed any other */
        }
    }
}

/* Whether `rival` keeps `stream` off its engine. As in CUDA, copies have no priorities. */
static bool goes_before(CUstream rival, CUstream stream)
{
    const struct timing *theirs = &rival->first->timing;
    const struct timing *ours = &stream->first->timing;
    if (!rival->first->run || rival->object.context != stream->object.context ||
        theirs->engine != ours->engine)
        return false;
    if (theirs->end)
        return true;
    if (ours->engine == ENGINE_COMPUTE && rival->priority != stream->priority)
        return rival->priority < stream->priority;
    return theirs->ticket < ours->ticket;
}

static bool may_start(CUstream stream)
{
    if (!stream->first->run || stream->first->timing.end)
        return false;
    for (int i = 0; i < busy_count; i++)
        if (goes_before(busy[i], stream))
            return false;
    return true;
}

/* Start all that can start. Returns the stream whose running operation ends first, or NULL. */
static CUstream dispatch(void)
{
    pass_waits();
    CUstream soonest = NULL;
    for (int i = 0; i < busy_count; i++) {
        struct timing *timing = &busy[i]->first->timing;
        if (may_start(busy[i]))
            timing->end = model_time + timing->duration;
        if (timing->end && (!soonest || timing->end < soonest->first->timing.end))
            soonest = busy[i];
    }
    return soonest;
}

void paced_catch_up(void)
{
    if (!machine.pace.on)
        return;
    const int64_t now = clock_now();
    for (CUstream next = dispatch(); next && next->first->timing.end <= now; next = dispatch()) {
        const struct timing *timing = &next->first->timing;
        model_time = timing->end;
        machine.counts.busy_nanoseconds[timing->engine] += timing->duration;
        stream_finish_first(next);
    }
    model_time = now;
}

void paced_wait(struct point point)
{
    for (paced_catch_up(); !reached(point); paced_catch_up())
        sleep_until(dispatch()->first->timing.end);
}

void cuda_double_set_time(int64_t nanoseconds)
{
    LOCK();
    machine.pace.clock_is_stopped = true;
    machine.pace.stopped_time = nanoseconds;
}

int64_t cuda_double_time(void)
{
    LOCK();
    return clock_now();
}
