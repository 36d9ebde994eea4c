/* Prints a flow's reports of a stall, on every rank, whatever the other threads are held up in. */
#ifndef SLUICE_CLI_STALL_WATCH_H
#define SLUICE_CLI_STALL_WATCH_H

#include <pthread.h>
#include <semaphore.h>
#include <sluice/flow.h>
#include <stdbool.h>

struct stall_watch {
    sluice_flow *flow;
    bool is_running;
    sem_t stop;
    pthread_t thread;
};

/* Without a flow, or if the system has no thread for it, nothing is watched. */
void stall_watch_start(struct stall_watch *watch, sluice_flow *flow);
void stall_watch_stop(struct stall_watch *watch);

#endif
