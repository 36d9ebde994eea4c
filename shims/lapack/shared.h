/*
 * What the LAPACK shim's front exports for the ScaLAPACK shim, so that a process has one report and
 * one pass-through flag. It is not installed, and no part of the public API. Any thread may call
 * any of it.
 */
#ifndef SLUICE_SHIM_SHARED_H
#define SLUICE_SHIM_SHARED_H

#include <sluice/status.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/**
 * The routine `symbol`, such as "pdgemm_", that the code at `caller` would reach without the shims,
 * or NULL. `own` is any address in the asking shim, whose definitions are passed over. `caller` is
 * a return address, or NULL. It is slow: keep the result. The routine's library stays loaded.
 */
SLUICE_API void *sluice_shim_find(const char *symbol, const void *own, const void *caller);

/** Whether the library that holds `routine` has a BLAS with 64-bit integers. It is slow. */
SLUICE_API bool sluice_shim_has_wide_integers(const void *routine);

/**
 * Load `file`, an engine that lies beside the front, and give its `symbol`. On failure it warns and
 * returns NULL.
 */
SLUICE_API void *sluice_shim_load_engine(const char *file, const char *symbol);

/** Between these two, which nest, the LAPACK shim forwards this thread's calls, and counts none. */
SLUICE_API void sluice_shim_begin_passing(void);
SLUICE_API void sluice_shim_end_passing(void);
/** Whether this thread is between those two, or inside a task of Sluice. */
SLUICE_API bool sluice_shim_is_passing(void);

enum { SHIM_MIN_SIZE_UNSET = -1 };

/** SLUICE_MIN_SIZE: take a call if the cube root of its m n k is at least this. 0 takes all. */
SLUICE_API int64_t sluice_shim_min_size(void);

/** Write "sluice: ", the text and a newline to standard error, in one piece. */
SLUICE_API void sluice_shim_say(const char *format, ...) SLUICE_PRINTF(1, 2);

/** Whether calls are counted for a report. */
SLUICE_API bool sluice_shim_reports(void);

/** A routine's line in the report. Make it static, and set only `name`, as in "pdgemm". */
struct shim_tally {
    const char *name;
    _Atomic int64_t taken, forwarded, nanoseconds;
    _Atomic double flops;
    atomic_bool is_listed;
    struct shim_tally *next;
};

/** Nanoseconds on a monotonic clock. */
SLUICE_API int64_t sluice_shim_now(void);

/**
 * Count a call. With SLUICE_REPORT=1 the report is written when the process exits; without it,
 * these do nothing. `began` is from sluice_shim_now(); `flops` are the whole call's.
 */
SLUICE_API void sluice_shim_count_taken(struct shim_tally *tally, int64_t began, double flops);
SLUICE_API void sluice_shim_count_forwarded(struct shim_tally *tally);

/** The calls that the shims have taken, even without a report. The benchmarks ask for it. */
SLUICE_API int64_t sluice_shim_calls_taken(void);

#endif
