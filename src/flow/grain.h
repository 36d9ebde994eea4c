/*
 * Learns which kernels are over sooner than a task can be handed to another core. Such a task
 * runs at its submit if it is ready. Only the submitting thread uses this.
 */
#ifndef SLUICE_FLOW_GRAIN_H
#define SLUICE_FLOW_GRAIN_H

#include <sluice/task.h>
#include <stdbool.h>

/* One queued task in this many is timed; a prime, so as not to fall into step with a loop. */
enum { GRAIN_SAMPLE = 17, GRAIN_KERNELS = 31 };

/* Seconds. */
#define GRAIN_HANDOVER 0.5e-6
#define GRAIN_MOST_CREDIT 100e-6

struct grain {
    const sluice_kernel *kernel;
    /* The time that running its tasks at once would have saved. One long task ends the trust. */
    double credit;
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

/* A body took `seconds`, and stands for `tasks` tasks. */
static inline void grain_observe(struct grain table[GRAIN_KERNELS], const sluice_kernel *kernel,
                                 double seconds, int tasks)
{
    struct grain *grain = grain_of(table, kernel);
    if (grain->kernel != kernel)
        *grain = (struct grain){kernel, -GRAIN_MOST_CREDIT};
    grain->credit += tasks * (GRAIN_HANDOVER - seconds);
    if (grain->credit > GRAIN_MOST_CREDIT)
        grain->credit = GRAIN_MOST_CREDIT;
}

#endif
