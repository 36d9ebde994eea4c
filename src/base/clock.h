/* Time, threads and sleep, behind an interface so that a simulation can stand in for them. */
#ifndef SLUICE_BASE_CLOCK_H
#define SLUICE_BASE_CLOCK_H

#include <pthread.h>
#include <sluice/status.h>
#include <stdatomic.h>
#include <stdbool.h>

#define FOREVER (-1.0)

/* Where one thread sleeps. A wake that comes before the sleep cuts it short. */
struct parker {
    atomic_int state;
    void *sleeper; /* for simulations */
};

struct thread {
    void (*main)(void *argument);
    void *argument;
    bool started;
    pthread_t system;
    void *simulated;
};

struct clock {
    double (*now)(const struct clock *clock);
    sluice_status (*start)(const struct clock *clock, struct thread *thread);
    void (*join)(const struct clock *clock, struct thread *thread);
    /* Sleep for `seconds`, or FOREVER. It may return early for no reason. */
    void (*park)(const struct clock *clock, struct parker *parker, double seconds);
    void (*wake)(const struct clock *clock, struct parker *parker);
    /* NULL for real time. In virtual time, lets the time pass that a core needs for this work. */
    void (*spend)(const struct clock *clock, double flops);
    /* Cheaper to read than `now`, and some milliseconds behind. NULL in virtual time. */
    double (*roughly_now)(const struct clock *clock);
};

extern const struct clock system_clock;

#endif
