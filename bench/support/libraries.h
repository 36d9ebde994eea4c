/* The threaded LAPACKs that a benchmark can run beside Sluice, all in its own process. */
#ifndef BENCH_LIBRARIES_H
#define BENCH_LIBRARIES_H

#include "support/lapack.h"

enum { MAX_LIBRARIES = 3 };

struct library {
    char name[48];
    __typeof__(dgemm_) *gemm;
    __typeof__(dpotrf_) *potrf;
    __typeof__(dgetrf_) *getrf;
    __typeof__(dgeqrf_) *geqrf;
    __typeof__(dsposv_) *sposv;
    __typeof__(dsgesv_) *sgesv;
    void *handle; /* for dlsym() */
    void (*set_threads)(int);
    int (*get_threads)(void);
};

/* What the program's own calls reach. */
const struct library *linked_library(void);

/* That one, and those of scripts/peers.sh, if they can run so many threads. Returns how many. */
int libraries_open(const char *benchmark, int threads, struct library out[MAX_LIBRARIES]);

/* Sluice changes the threads of the BLAS that it shares, so call this before each run. */
void library_use_threads(const struct library *library, int threads);

#endif
