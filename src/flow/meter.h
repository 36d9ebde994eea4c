/* How long a worker has been busy. One thread at a time sets it, and any may read it. */
#ifndef SLUICE_FLOW_METER_H
#define SLUICE_FLOW_METER_H

#include "base/clock.h"

#include <stdint.h>

struct meter {
    /* One word, so that a reader needs no lock: twice the nanoseconds, and odd while it is busy.
     * The start of a busy time is subtracted, and its end added. */
    _Atomic int64_t state;
};

static inline int64_t meter_ticks(double seconds)
{
    return 2 * (int64_t)(1e9 * seconds);
}

static inline void meter_set(struct meter *meter, const struct clock *clock, bool is_busy)
{
    const int64_t state = atomic_load_explicit(&meter->state, memory_order_relaxed);
    if ((state & 1) == is_busy)
        return;
    const int64_t change = meter_ticks(clock->now(clock)) - 1;
    atomic_store_explicit(&meter->state, is_busy ? state - change : state + change,
                          memory_order_relaxed);
}

static inline void meter_add(struct meter *meter, double seconds)
{
    const int64_t state = atomic_load_explicit(&meter->state, memory_order_relaxed);
    atomic_store_explicit(&meter->state, state + meter_ticks(seconds), memory_order_relaxed);
}

static inline int64_t meter_nanoseconds(struct meter *meter, const struct clock *clock)
{
    const int64_t state = atomic_load_explicit(&meter->state, memory_order_relaxed);
    return (state & 1 ? state + meter_ticks(clock->now(clock)) - 1 : state) / 2;
}

/* A count of flops has one writer too. It is a double, as days on a GPU would overflow 64 bits. */
static inline void add_flops(_Atomic double *total, int64_t flops)
{
    const double sum = atomic_load_explicit(total, memory_order_relaxed) + (double)flops;
    atomic_store_explicit(total, sum, memory_order_relaxed);
}

#endif
