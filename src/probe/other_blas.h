/* A BLAS that the user names, loaded beside Sluice's own. */
#ifndef SLUICE_PROBE_OTHER_BLAS_H
#define SLUICE_PROBE_OTHER_BLAS_H

#include "kernels/cpu/blas.h"
#include "machine/blas_library.h"

struct other_blas {
    gemm_fn *sgemm, *dgemm;
    struct blas_library library;
};

/* `name` is a path, a name for the loader, or mkl, blis or openblas. It stays loaded. */
sluice_status other_blas_open(const char *name, struct other_blas *out);

/* Set its number of threads if `per_thread` says how it counts them. Returns what restores it. */
int other_blas_exchange_threads(const struct other_blas *blas, bool per_thread, int threads);

/* (A, B, C), all packed: C = A B */
void other_blas_multiply(const struct other_blas *blas, const sluice_tile tiles[3]);

#endif
