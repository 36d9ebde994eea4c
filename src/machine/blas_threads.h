/* Holds whichever BLAS is loaded to one thread while tasks run. */
#ifndef SLUICE_MACHINE_BLAS_THREADS_H
#define SLUICE_MACHINE_BLAS_THREADS_H

#include "base/facts.h"

/* Where blas_threads_hold() was called. */
struct blas_hold {
    int thread, generation;
};

/*
 * Holds may overlap, from any threads; the last release restores the process-wide count.
 * In a forked child they have all ended.
 */
void blas_threads_hold(struct blas_hold *hold);
void blas_threads_release(const struct blas_hold *hold);

/* Call it first on each thread that the flow starts: some libraries count threads per caller. */
void blas_threads_enter_worker(void);

/* The most threads that may be inside the BLAS at once. */
int blas_caller_limit(void);

/* Adds a fact on the topic "blas", and a warning about a build that is unsafe with threads. */
void blas_describe(struct facts *facts);

#endif
