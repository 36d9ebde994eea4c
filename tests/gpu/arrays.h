/* Callers' arrays in CUDA's kinds of memory. Making or freeing one leaves steady state on. */
#ifndef SLUICE_TESTS_GPU_ARRAYS_H
#define SLUICE_TESTS_GPU_ARRAYS_H

#include "support/cholesky_check.h"

enum home { PAGEABLE, PINNED, ON_GPU, ON_GPU_WITH_STREAM_ZERO, HOME_COUNT };

/*
 * NULL for pageable memory. An array on the GPU starts as NaN, with the copy that fills it still
 * queued on its stream, and is read back on that stream with no other wait.
 */
const struct array_memory *memory_of(enum home home);

#endif
