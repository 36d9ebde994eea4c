/* Virtual time: threads are coroutines, and the clock jumps to whichever is due next. */
#ifndef SLUICE_SIM_FIBERS_H
#define SLUICE_SIM_FIBERS_H

#include "base/clock.h"
#include "base/heap.h"
#include "base/list.h"

#include <ucontext.h>

/* Where a coroutine, or the scheduler that runs them, stopped. */
struct context {
    ucontext_t registers;
    const void *stack;
    size_t stack_bytes;
    void *sanitizer;
};

struct virtual_time {
    struct clock clock;
    uint64_t random;
    double core_flops; /* a second */
    double jitter;     /* the most seconds by which anything may be late */

    int64_t nanoseconds;
    double busy_until; /* the end of all work and transfers that have begun */
    struct heap alarms;
    int64_t alarm_capacity;
    bool is_out_of_memory;
    int fiber_count, unfinished;
    struct fiber **fibers;
    struct fiber *running;
    struct context scheduler;
};

void virtual_time_init(struct virtual_time *time, uint64_t seed, double core_flops, double jitter);
/* Run the threads that were started until all have ended. A hang is a failure. */
sluice_status virtual_time_run(struct virtual_time *time);
void virtual_time_free(struct virtual_time *time);

double virtual_now(const struct virtual_time *time);
/* When something that takes `seconds`, and starts no sooner than `start`, will end. */
double virtual_end(struct virtual_time *time, double start, double seconds);

#endif
