/* Which BLAS supplied dgemm_, and how its threads are controlled. */
#ifndef SLUICE_MACHINE_BLAS_LIBRARY_H
#define SLUICE_MACHINE_BLAS_LIBRARY_H

#include <stdbool.h>

struct blas_library {
    char name[256];
    /* Set the number of threads, and return what would restore it. NULL if there is no way. */
    int (*exchange_threads)(int threads);
    bool per_thread; /* the number belongs to the calling thread, not to the process */
    bool unlocked;   /* it may be unsafe to call from two threads */
    int caller_limit;
};

/* The first call looks; the answer holds for the life of the process. */
const struct blas_library *blas_library(void);

#endif
