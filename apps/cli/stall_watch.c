#include "stall_watch.h"

#include "progress.h"

#include <signal.h>
#include <stdio.h>
#include <time.h>

enum { NANOSECONDS = 1000000000, LOOKS_A_SECOND = 4 };

static bool is_stopped_after_a_nap(struct stall_watch *watch)
{
    struct timespec end;
    clock_gettime(CLOCK_REALTIME, &end);
    end.tv_nsec += NANOSECONDS / LOOKS_A_SECOND;
    end.tv_sec += end.tv_nsec / NANOSECONDS;
    end.tv_nsec %= NANOSECONDS;
    return sem_timedwait(&watch->stop, &end) == 0;
}

static void *look_until_stopped(void *argument)
{
    struct stall_watch *watch = argument;
    do {
        const char *report = sluice_flow_stall(watch->flow);
        if (report)
            fprintf(stderr, "%ssluice: warning: %s\n", progress_can_show() ? "\r\033[K" : "",
                    report);
    } while (!is_stopped_after_a_nap(watch));
    return NULL;
}

void stall_watch_start(struct stall_watch *watch, sluice_flow *flow)
{
    *watch = (struct stall_watch){.flow = flow};
    sem_init(&watch->stop, 0, 0);
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before); /* they are the main thread's */
    watch->is_running =
        flow && pthread_create(&watch->thread, NULL, look_until_stopped, watch) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void stall_watch_stop(struct stall_watch *watch)
{
    sem_post(&watch->stop);
    if (watch->is_running)
        pthread_join(watch->thread, NULL);
    sem_destroy(&watch->stop);
}
