/*
 * The fused launches that may still be running. Each is followed by an event. While the ring of
 * flags lasts, each of its requests has a flag too; a launch beyond that finishes as a whole.
 */
#ifndef SLUICE_DEVICE_CUDA_LAUNCHES_H
#define SLUICE_DEVICE_CUDA_LAUNCHES_H

#include "base/list.h"
#include "device/cuda/layout_cache.h"
#include "device/cuda/pack_args.h"

enum { FLAG_ROWS = 16, NO_ROW = -1 };

struct launch {
    struct list link;
    int64_t number;
    CUevent event;
    int count, row;
    int page_count;
    struct cache_page *pages[BATCH_MOST]; /* it is a user of each */
};

struct launches {
    struct binding on;
    int64_t count; /* so far; the first has the number 1 */
    struct list running, spare;
    struct table by_number;

    /* Our own memory, so that it can still be read after the program has reset the GPU. */
    atomic_uint (*flags)[BATCH_MOST];
    CUdeviceptr mapped_flags, counters;
    unsigned free_rows; /* a bit for each */
};

void launches_init(struct launches *all, struct binding on);
void launches_free(struct launches *all);

/* NULL once it is known to have finished. */
static inline struct launch *launches_find(const struct launches *all, int64_t number)
{
    return table_find(&all->by_number, (uint64_t)number);
}

static inline bool launch_has_signalled(const struct launches *all, const struct launch *launch,
                                        int request)
{
    return launch->row != NO_ROW &&
           atomic_load_explicit(&all->flags[launch->row][request], memory_order_acquire);
}

/* The calls below need the GPU to be current. */

/* Without this, no launch has flags. It waits for `stream`. */
sluice_status launches_map_flags(struct launches *all, CUstream stream);
/* Wait for them all, and give CUDA's resources back. */
void launches_close(struct launches *all);

/* Make the next launch's record, and enter its flags in `args`. Count it, or retire it. */
sluice_status launches_begin(struct launches *all, struct pack_args *args, struct launch **out);
void launches_retire(struct launches *all, struct launch *launch);

/* Retire the launch if it has finished. Not having finished is a success. */
CUresult launches_poll(struct launches *all, struct launch *launch);
/* Poll up to `most` of those that have been counted, taking turns. */
CUresult launches_collect(struct launches *all, int64_t most);

#endif
