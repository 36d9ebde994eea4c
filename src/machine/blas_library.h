/* The BLAS libraries in which a task's calls may end, and how their threads are controlled. */
#ifndef SLUICE_MACHINE_BLAS_LIBRARY_H
#define SLUICE_MACHINE_BLAS_LIBRARY_H

#include <stdbool.h>

enum { MOST_BLAS_LIBRARIES = 2 };

struct blas_library {
    char name[256];
    char kernel[32]; /* the CPU that OpenBLAS has chosen its code for; empty for others */
    /* Set the number of threads, and return what would restore it. NULL if there is no way. */
    int (*exchange_threads)(const struct blas_library *library, int threads);
    void *getter, *setter; /* for that */
    bool per_thread;       /* the number belongs to the calling thread, not to the process */
    bool unlocked;         /* it may be unsafe to call from two threads */
    int caller_limit;
};

struct blas_libraries {
    int count;
    struct blas_library each[MOST_BLAS_LIBRARIES];
};

/*
 * The one that does our dgemm_, be it behind the LAPACK shim, and that of our dpotrf_ if it
 * differs. The first call looks; the answer holds for the life of the process.
 */
const struct blas_libraries *blas_libraries(void);

/* The same for a handle of dlopen(). `file` names a library of an unknown kind. */
struct blas_library blas_library_in(void *handle, const char *file);

#endif
