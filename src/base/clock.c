#include "base/clock.h"

#include "base/status.h"

#include <errno.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { AWAKE, WOKEN, ASLEEP };

static double seconds_on(clockid_t source)
{
    struct timespec time;
    clock_gettime(source, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static double system_now(const struct clock *clock)
{
    (void)clock;
    return seconds_on(CLOCK_MONOTONIC);
}

static double system_roughly_now(const struct clock *clock)
{
    (void)clock;
    return seconds_on(CLOCK_MONOTONIC_COARSE);
}

static void *thread_main(void *argument)
{
    struct thread *thread = argument;
    thread->main(thread->argument);
    return NULL;
}

static sluice_status system_start(const struct clock *clock, struct thread *thread)
{
    (void)clock;
    /* Signals that are sent to the process belong to the program's own threads. */
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGPROF};
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof faults / sizeof faults[0]; i++)
        sigdelset(&blocked, faults[i]);

    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    const int error = pthread_create(&thread->system, NULL, thread_main, thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);

    thread->started = !error;
    errno = error;
    return error ? fail_errno(SLUICE_ESYSTEM, "cannot start a thread") : SLUICE_OK;
}

static void system_join(const struct clock *clock, struct thread *thread)
{
    (void)clock;
    pthread_join(thread->system, NULL);
}

static void system_park(const struct clock *clock, struct parker *parker, double seconds)
{
    (void)clock;
    int awake = AWAKE;
    if (atomic_compare_exchange_strong(&parker->state, &awake, ASLEEP)) {
        const time_t whole = (time_t)seconds;
        const struct timespec limit = {whole, (long)(1e9 * (seconds - (double)whole))};
        syscall(SYS_futex, &parker->state, FUTEX_WAIT_PRIVATE, ASLEEP, seconds < 0 ? NULL : &limit);
    }
    atomic_exchange(&parker->state, AWAKE);
}

static void system_wake(const struct clock *clock, struct parker *parker)
{
    (void)clock;
    if (atomic_exchange(&parker->state, WOKEN) == ASLEEP)
        syscall(SYS_futex, &parker->state, FUTEX_WAKE_PRIVATE, 1);
}

const struct clock system_clock = {
    .now = system_now,
    .roughly_now = system_roughly_now,
    .start = system_start,
    .join = system_join,
    .park = system_park,
    .wake = system_wake,
};
