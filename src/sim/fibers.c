#include "sim/fibers.h"

#include "base/number.h"
#include "base/random.h"
#include "base/spinlock.h"
#include "base/status.h"
#include "machine/limits.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { NO_ALARM = -1, TURNS_BETWEEN_LOOKS = 128 };
static const double SECONDS_BETWEEN_LOOKS = 0.1;
/* Seconds: about a century, so that nanoseconds fit in 64 bits. */
static const double END_OF_TIME = 3e9;
/* Threads that do nothing but poll for this many seconds wait for something that will not come. */
static const double HANG_SECONDS = 2;

struct fiber {
    struct virtual_time *time;
    struct thread *thread;
    int64_t alarm; /* the number of the one that counts, or NO_ALARM */
    bool has_ended;
    struct fiber *joiner;
    struct context context;
    char message[MESSAGE_CAPACITY]; /* each thread has its own */
};

static struct virtual_time *time_of(const struct clock *clock)
{
    return CONTAINER_OF(clock, struct virtual_time, clock);
}

static void stay_busy_until(struct virtual_time *time, double moment)
{
    if (moment < END_OF_TIME)
        time->busy_until = fmax(time->busy_until, moment);
}

double virtual_end(struct virtual_time *time, double start, double seconds)
{
    /* Mostly a little late, and now and then very late, which reorders the most. */
    const double lateness =
        time->jitter > 0 ? time->jitter * pow(random_unit(&time->random), 4) : 0;
    const double end = fmax(start, virtual_now(time)) + seconds + lateness;
    stay_busy_until(time, end);
    return end;
}

static int64_t add_alarm(struct virtual_time *time, double seconds, struct alarm alarm)
{
    const bool is_in_time = virtual_now(time) + seconds < END_OF_TIME;
    alarm.due = time->nanoseconds + (is_in_time ? (int64_t)ceil(1e9 * seconds) : 0);
    alarm.number = time->alarms_set++;
    time->is_out_of_time |= !is_in_time;
    time->is_out_of_memory |= !alarms_keep_room(&time->alarms);
    time->has_lost_alarm |= !alarms_add(&time->alarms, alarm);
    return alarm.number;
}

static void set_alarm(struct fiber *fiber, double seconds)
{
    fiber->alarm = add_alarm(fiber->time, seconds,
                             (struct alarm){.fiber = fiber, .frame = __builtin_frame_address(0)});
}

void virtual_ring(struct virtual_time *time, const struct bell *bell, double moment)
{
    stay_busy_until(time, moment);
    if (bell) /* late by more than rounding could make it early */
        add_alarm(time, fmax(moment - virtual_now(time), 0) + 1e-9 + 1e-15 * moment,
                  (struct alarm){.bell = bell});
}

static void yield(struct fiber *fiber)
{
    const bool has_message = *sluice_error_message();
    if (has_message) {
        snprintf(fiber->message, sizeof fiber->message, "%s", sluice_error_message());
        status_clear_message();
    }
    context_switch(&fiber->context, &fiber->time->scheduler);
    if (has_message)
        sluice_fail(SLUICE_OK, "%s", fiber->message);
}

static void fiber_main(struct context *context)
{
    struct fiber *fiber = CONTAINER_OF(context, struct fiber, context);
    fiber->thread->main(fiber->thread->argument);

    fiber->has_ended = true;
    fiber->time->unfinished--;
    if (fiber->joiner)
        set_alarm(fiber->joiner, 0);
    yield(fiber);
}

static sluice_status start(const struct clock *clock, struct thread *thread)
{
    struct virtual_time *time = time_of(clock);
    struct fiber **fibers =
        realloc(time->fibers, ((size_t)time->fiber_count + 1) * sizeof(struct fiber *));
    if (fibers)
        time->fibers = fibers;
    struct fiber *fiber = fibers ? calloc(1, sizeof *fiber) : NULL;
    if (!fiber || !context_open(&fiber->context, time->fiber_count, fiber_main)) {
        free(fiber);
        return fail_memory("a simulated thread");
    }

    fiber->time = time;
    fiber->thread = thread;
    fibers[time->fiber_count++] = fiber;
    time->unfinished++;
    thread->simulated = fiber;
    thread->started = true;
    set_alarm(fiber, 0);
    return SLUICE_OK;
}

static void join(const struct clock *clock, struct thread *thread)
{
    struct fiber *fiber = thread->simulated;
    if (!fiber->has_ended) {
        fiber->joiner = time_of(clock)->running;
        yield(fiber->joiner);
    }
}

static void park(const struct clock *clock, struct parker *parker, double seconds)
{
    struct fiber *fiber = time_of(clock)->running;
    if (atomic_exchange(&parker->state, 0))
        return;
    parker->sleeper = fiber;
    if (seconds >= 0)
        set_alarm(fiber, seconds);
    yield(fiber);
    parker->sleeper = NULL;
}

static void wake(const struct clock *clock, struct parker *parker)
{
    (void)clock;
    if (parker->sleeper)
        set_alarm(parker->sleeper, 0);
    else
        atomic_store_explicit(&parker->state, 1, memory_order_relaxed);
}

void virtual_sleep(struct virtual_time *time, double seconds)
{
    set_alarm(time->running, virtual_end(time, 0, seconds) - virtual_now(time));
    yield(time->running);
}

static void spend(const struct clock *clock, double flops)
{
    virtual_sleep(time_of(clock), flops / time_of(clock)->core_flops);
}

static double now(const struct clock *clock)
{
    return virtual_now(time_of(clock));
}

void virtual_time_init(struct virtual_time *time, uint64_t seed, double core_flops, double jitter)
{
    *time = (struct virtual_time){.clock = {now, start, join, park, wake, spend, NULL},
                                  .random = seed,
                                  .core_flops = core_flops,
                                  .jitter = jitter};
}

static void sound(struct virtual_time *time, struct alarm alarm)
{
    if (alarm.fiber ? alarm.fiber->alarm != alarm.number : !alarm.bell->parker)
        return;
    time->nanoseconds = alarm.due;
    time->running = alarm.fiber ? alarm.fiber : alarm.bell->parker->sleeper;
    if (time->running) {
        time->running->alarm = NO_ALARM;
        context_switch(&time->scheduler, &time->running->context);
    } else {
        wake(&time->clock, alarm.bell->parker);
    }
}

/* A large plan has far more fibers than the caches hold. */
static struct alarm take_alarm(struct alarms *alarms)
{
    const struct alarm first = alarms_take_first(alarms);
    const struct alarm *next = &alarms->items[0];
    if (alarms->count && next->fiber) {
        prefetch_lines(next->fiber, 3);
        prefetch_lines(next->frame - CACHE_LINE, 20);
    }
    return first;
}

/* Linux grants more memory than it has, and then kills the process, so malloc is no guard. */
static bool is_memory_short(const struct virtual_time *time, int64_t turn, double *next_look)
{
    if (!time->least_free_bytes || turn % TURNS_BETWEEN_LOOKS)
        return false;
    const double real_now = system_clock.now(&system_clock);
    if (real_now < *next_look)
        return false;
    *next_look = real_now + SECONDS_BETWEEN_LOOKS;
    return limits_memory() < time->least_free_bytes;
}

sluice_status virtual_time_run(struct virtual_time *time)
{
    double next_look = 0;
    for (int64_t turn = 0; time->alarms.count && !time->has_lost_alarm &&
                           virtual_now(time) < time->busy_until + HANG_SECONDS;
         turn++) {
        if (!time->is_given_up && (time->is_out_of_time || time->is_out_of_memory ||
                                   is_memory_short(time, turn, &next_look))) {
            time->is_given_up = true;
            time->give_up(time);
        }
        sound(time, take_alarm(&time->alarms));
    }
    if (time->is_out_of_time)
        return sluice_fail(SLUICE_EINVAL, "the run would take about a century, or more");
    if (time->is_out_of_memory || time->is_given_up)
        return sluice_fail(SLUICE_ENOMEM, "this machine has too little memory to simulate the run; "
                                          "try fewer ranks, or larger tiles");
    if (time->unfinished)
        return sluice_fail(SLUICE_ESYSTEM,
                           "the simulation hangs after %.6f s, with %d threads left",
                           time->busy_until, time->unfinished);
    return SLUICE_OK;
}

void virtual_time_free(struct virtual_time *time)
{
    for (int i = 0; i < time->fiber_count; i++) {
        context_close(&time->fibers[i]->context);
        free(time->fibers[i]);
    }
    free(time->fibers);
    free(time->alarms.items);
}
