/* A lock for a few instructions. Nothing blocks while it holds one. */
#ifndef SLUICE_BASE_SPINLOCK_H
#define SLUICE_BASE_SPINLOCK_H

#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>

enum { CACHE_LINE = 64 };

struct spinlock {
    atomic_bool held;
};

static inline void prefetch_lines(const void *start, int lines)
{
    for (int i = 0; i < lines; i++)
        __builtin_prefetch((const char *)start + (long)i * CACHE_LINE);
}

static inline void cpu_relax(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

static inline bool spin_try_lock(struct spinlock *lock)
{
    return !atomic_load_explicit(&lock->held, memory_order_relaxed) &&
           !atomic_exchange_explicit(&lock->held, true, memory_order_acquire);
}

static inline void spin_lock(struct spinlock *lock)
{
    for (unsigned tries = 1; !spin_try_lock(lock); tries++) {
        cpu_relax();
        if (tries % 256 == 0)
            sched_yield(); /* the holder may have lost its core */
    }
}

static inline void spin_unlock(struct spinlock *lock)
{
    atomic_store_explicit(&lock->held, false, memory_order_release);
}

#endif
