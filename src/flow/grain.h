/*
 * Learns which kernels are over sooner than a task can be handed to another core. Such a task
 * runs at its submit if it is ready. Only the submitting thread uses this.
 */
#ifndef SLUICE_FLOW_GRAIN_H
#define SLUICE_FLOW_GRAIN_H

#include "base/clock.h"

#include <sluice/task.h>
#include <stdbool.h>

/* One task in this many is timed; a prime, so as not to fall into step with a loop. */
enum { GRAIN_SAMPLE = 17, GRAIN_KERNELS = 31 };

/* Seconds. */
#define GRAIN_HANDOVER 0.5e-6
#define GRAIN_MOST_CREDIT 100e-6

struct grain {
    const sluice_kernel *kernel;
    /* The time that running its tasks at once would have saved. One long task ends the trust. */
    double credit;
    int untimed;       /* its tasks that ran at once since the last sample */
    double sampled_at; /* by the rough clock */
};

static inline struct grain *grain_of(struct grain table[GRAIN_KERNELS], const sluice_kernel *kernel)
{
    return &table[(uintptr_t)kernel / sizeof *kernel % GRAIN_KERNELS];
}

static inline bool grain_is_fine(struct grain table[GRAIN_KERNELS], const sluice_kernel *kernel)
{
    const struct grain *grain = grain_of(table, kernel);
    return grain->kernel == kernel && grain->credit > 0;
}

/*
 * Whether to time a task that runs at once, which costs more than an empty body. The rough clock
 * moves during a long task, so of several in a row the second is timed.
 */
static inline bool grain_wants_sample(struct grain *grain, const struct clock *clock)
{
    if (!clock->roughly_now)
        return true;
    const double now = clock->roughly_now(clock);
    if (now == grain->sampled_at && grain->untimed + 1 < GRAIN_SAMPLE) {
        grain->untimed++;
        return false;
    }
    grain->sampled_at = now;
    return true;
}

/* A body took `seconds`, and stands for `tasks` tasks. */
static inline void grain_observe(struct grain table[GRAIN_KERNELS], const sluice_kernel *kernel,
                                 double seconds, int tasks)
{
    struct grain *grain = grain_of(table, kernel);
    if (grain->kernel != kernel)
        *grain = (struct grain){.kernel = kernel, .credit = -GRAIN_MOST_CREDIT};
    grain->credit += tasks * (GRAIN_HANDOVER - seconds);
    if (grain->credit > GRAIN_MOST_CREDIT)
        grain->credit = GRAIN_MOST_CREDIT;
}

#endif
