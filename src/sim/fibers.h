/* Virtual time: threads are coroutines, and the clock jumps to whichever is due next. */
#ifndef SLUICE_SIM_FIBERS_H
#define SLUICE_SIM_FIBERS_H

#include "base/clock.h"
#include "base/list.h"
#include "sim/alarms.h"
#include "sim/context.h"

/* It outlives the parker that it wakes, which is NULL while there is none. */
struct bell {
    struct parker *parker;
};

struct virtual_time {
    struct clock clock;
    uint64_t random;
    double core_flops;        /* a second */
    double jitter;            /* the most seconds by which anything may be late */
    int64_t least_free_bytes; /* of the real machine, below which the run is given up */
    /* Has the threads end soon, and so free their memory. */
    void (*give_up)(struct virtual_time *time);

    int64_t nanoseconds;
    double busy_until; /* the end of all work and transfers that have begun */
    struct alarms alarms;
    int64_t alarms_set;
    bool is_given_up, is_out_of_memory, is_out_of_time, has_lost_alarm;
    int fiber_count, unfinished;
    struct fiber **fibers;
    struct fiber *running;
    struct context scheduler;
};

void virtual_time_init(struct virtual_time *time, uint64_t seed, double core_flops, double jitter);
/* Run the threads that were started until all have ended. A hang is a failure. */
sluice_status virtual_time_run(struct virtual_time *time);
void virtual_time_free(struct virtual_time *time);

static inline double virtual_now(const struct virtual_time *time)
{
    return 1e-9 * (double)time->nanoseconds;
}

/* When something that takes `seconds`, and starts no sooner than `start`, will end. */
double virtual_end(struct virtual_time *time, double start, double seconds);
/* Let the running thread be busy for so long. */
void virtual_sleep(struct virtual_time *time, double seconds);
/* Ring `bell`, unless it is NULL, as soon as virtual_now() has reached `moment`. */
void virtual_ring(struct virtual_time *time, const struct bell *bell, double moment);

#endif
