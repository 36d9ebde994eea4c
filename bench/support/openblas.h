/* OpenBLAS's own controls, found at run time because the build accepts any BLAS. */
#ifndef BENCH_OPENBLAS_H
#define BENCH_OPENBLAS_H

#include <stdbool.h>

/* Its version and the kernels in use, or NULL if the BLAS is another. */
const char *openblas_description(void);

/* Returns whether the BLAS is OpenBLAS, and now uses that many threads. */
bool openblas_use_threads(int threads);

/* The same, and if not, a note says that this benchmark is unmeasured. */
bool openblas_runs_threads(const char *benchmark, int threads);

#endif
