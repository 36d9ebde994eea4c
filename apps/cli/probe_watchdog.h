/* Ends a probe that hangs where no time-out reaches: in a driver, on a disk or inside MPI. */
#ifndef SLUICE_CLI_PROBE_WATCHDOG_H
#define SLUICE_CLI_PROBE_WATCHDOG_H

#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>

struct watchdog {
    double seconds; /* that one part may take */
    int rank;
    const char *_Atomic part; /* a new one restarts the count */
    bool is_running;
    sem_t stop;
    pthread_t thread;
};

/* Set the first three fields before. If the system has no thread for it, nothing is watched. */
void watchdog_start(struct watchdog *watchdog);
void watchdog_stop(struct watchdog *watchdog);

#endif
