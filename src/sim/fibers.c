#include "sim/fibers.h"

#include "base/number.h"
#include "base/random.h"
#include "base/status.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#include <sanitizer/common_interface_defs.h>
#endif
#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#endif

/* An alarm is a time in nanoseconds, above a fiber's index. */
enum { INDEX_BITS = 16, STACK_BYTES = 1024 * 1024 };
/* Threads that do nothing but poll for this many seconds wait for something that will not come. */
static const double HANG_SECONDS = 2;

struct fiber {
    struct virtual_time *time;
    struct thread *thread;
    struct context context;
    int index;
    uint64_t alarm; /* the one that counts, or HEAP_EMPTY */
    bool has_ended;
    struct fiber *joiner;
    char message[MESSAGE_CAPACITY]; /* each thread has its own */
};

static struct virtual_time *time_of(const struct clock *clock)
{
    return CONTAINER_OF(clock, struct virtual_time, clock);
}

double virtual_now(const struct virtual_time *time)
{
    return 1e-9 * (double)time->nanoseconds;
}

double virtual_end(struct virtual_time *time, double start, double seconds)
{
    /* Mostly a little late, and now and then very late, which reorders the most. */
    const double lateness = time->jitter * pow(random_unit(&time->random), 4);
    const double end = fmax(start, virtual_now(time)) + seconds + lateness;
    time->busy_until = fmax(time->busy_until, end);
    return end;
}

static void set_alarm(struct fiber *fiber, double seconds)
{
    struct virtual_time *time = fiber->time;
    if (time->alarms.count == time->alarm_capacity) {
        const int64_t capacity = max64(2 * time->alarm_capacity, 64);
        uint64_t *keys = realloc(time->alarms.keys, (size_t)capacity * sizeof *keys);
        if (!keys) {
            time->is_out_of_memory = true;
            return;
        }
        time->alarms.keys = keys;
        time->alarm_capacity = capacity;
    }
    const int64_t due = time->nanoseconds + (int64_t)ceil(1e9 * seconds);
    fiber->alarm = (uint64_t)due << INDEX_BITS | (uint64_t)fiber->index;
    heap_push(&time->alarms, fiber->alarm);
}

static void arrive(struct context *context, struct context *previous)
{
#ifdef __SANITIZE_ADDRESS__
    __sanitizer_finish_switch_fiber(context->sanitizer, previous ? &previous->stack : NULL,
                                    previous ? &previous->stack_bytes : NULL);
#endif
    (void)context, (void)previous;
}

static void switch_context(struct context *from, struct context *to)
{
#ifdef __SANITIZE_ADDRESS__
    __sanitizer_start_switch_fiber(&from->sanitizer, to->stack, to->stack_bytes);
#endif
#ifdef __SANITIZE_THREAD__
    from->sanitizer = __tsan_get_current_fiber();
    __tsan_switch_to_fiber(to->sanitizer, 0);
#endif
    swapcontext(&from->registers, &to->registers);
    arrive(from, NULL);
}

static void yield(struct fiber *fiber)
{
    const bool has_message = *sluice_error_message();
    if (has_message)
        snprintf(fiber->message, sizeof fiber->message, "%s", sluice_error_message());
    status_clear_message();
    switch_context(&fiber->context, &fiber->time->scheduler);
    if (has_message)
        sluice_fail(SLUICE_OK, "%s", fiber->message);
}

/* makecontext passes only ints. */
static void fiber_main(unsigned high, unsigned low)
{
    struct fiber *fiber = (struct fiber *)((uintptr_t)high << 32 | low);
    arrive(&fiber->context, &fiber->time->scheduler);
    fiber->thread->main(fiber->thread->argument);

    fiber->has_ended = true;
    fiber->time->unfinished--;
    if (fiber->joiner)
        set_alarm(fiber->joiner, 0);
    yield(fiber);
}

static void prepare(struct fiber *fiber, void *stack)
{
    struct context *context = &fiber->context;
    context->stack = stack;
    context->stack_bytes = STACK_BYTES;
#ifdef __SANITIZE_THREAD__
    context->sanitizer = __tsan_create_fiber(0);
#endif
    getcontext(&context->registers);
    context->registers.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
    makecontext(&context->registers, (void (*)(void))fiber_main, 2,
                (unsigned)((uintptr_t)fiber >> 32), (unsigned)(uintptr_t)fiber);
#ifdef __SANITIZE_ADDRESS__
    /* Once is enough. ASan would clear the whole stack's shadow at each switch, if it saw it here.
     */
    __asan_unpoison_memory_region(stack, STACK_BYTES);
    context->registers.uc_stack = (stack_t){0};
#endif
}

static sluice_status start(const struct clock *clock, struct thread *thread)
{
    struct virtual_time *time = time_of(clock);
    if (time->fiber_count == 1 << INDEX_BITS)
        return sluice_fail(SLUICE_EINVAL, "too many simulated threads");
    struct fiber **fibers =
        realloc(time->fibers, ((size_t)time->fiber_count + 1) * sizeof(struct fiber *));
    if (fibers)
        time->fibers = fibers;
    struct fiber *fiber = fibers ? calloc(1, sizeof *fiber) : NULL;
    void *stack = !fiber ? MAP_FAILED
                         : mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (stack == MAP_FAILED) {
        free(fiber);
        return fail_memory("a simulated thread");
    }

    fiber->time = time;
    fiber->thread = thread;
    fiber->index = time->fiber_count++;
    fibers[fiber->index] = fiber;
    time->unfinished++;
    thread->simulated = fiber;
    thread->started = true;
    prepare(fiber, stack);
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
        atomic_store(&parker->state, 1);
}

static void spend(const struct clock *clock, double flops)
{
    struct virtual_time *time = time_of(clock);
    set_alarm(time->running, virtual_end(time, 0, flops / time->core_flops) - virtual_now(time));
    yield(time->running);
}

static double now(const struct clock *clock)
{
    return virtual_now(time_of(clock));
}

void virtual_time_init(struct virtual_time *time, uint64_t seed, double core_flops, double jitter)
{
    *time = (struct virtual_time){.clock = {now, start, join, park, wake, spend},
                                  .random = seed,
                                  .core_flops = core_flops,
                                  .jitter = jitter};
}

sluice_status virtual_time_run(struct virtual_time *time)
{
    while (time->alarms.count && virtual_now(time) < time->busy_until + HANG_SECONDS &&
           !time->is_out_of_memory) {
        const uint64_t alarm = heap_pop(&time->alarms);
        struct fiber *fiber = time->fibers[alarm & ((1 << INDEX_BITS) - 1)];
        if (alarm != fiber->alarm)
            continue;
        fiber->alarm = HEAP_EMPTY;
        time->nanoseconds = (int64_t)(alarm >> INDEX_BITS);
        time->running = fiber;
        switch_context(&time->scheduler, &fiber->context);
    }
    if (time->is_out_of_memory)
        return fail_memory("the simulation");
    if (time->unfinished)
        return sluice_fail(SLUICE_ESYSTEM,
                           "the simulation hangs after %.6f s, with %d threads left",
                           time->busy_until, time->unfinished);
    return SLUICE_OK;
}

void virtual_time_free(struct virtual_time *time)
{
    for (int i = 0; i < time->fiber_count; i++) {
#ifdef __SANITIZE_THREAD__
        __tsan_destroy_fiber(time->fibers[i]->context.sanitizer);
#endif
        munmap((void *)time->fibers[i]->context.stack, STACK_BYTES);
        free(time->fibers[i]);
    }
    free(time->fibers);
    free(time->alarms.keys);
}
