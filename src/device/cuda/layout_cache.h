/*
 * Encoded layouts in a GPU's memory. They fill pages, and a page that no launch uses is emptied as
 * a whole. Uploads have a stream of their own, so no caller's stream ever waits for another's work.
 * All calls but layout_cache_find() and layout_cache_free() need the GPU to be current.
 */
#ifndef SLUICE_DEVICE_CUDA_LAYOUT_CACHE_H
#define SLUICE_DEVICE_CUDA_LAYOUT_CACHE_H

#include "device/cuda/binding.h"
#include "device/cuda/encoding.h"

struct cache_page {
    CUdeviceptr memory;
    char *image; /* the pinned source of its uploads */
    int64_t capacity, filled;
    int64_t users; /* while there are any, it keeps its layouts */
    int64_t last_use;
    struct cached_layout *layouts;
    struct cache_page *next;
};

struct cached_layout {
    uint64_t serial;
    CUdeviceptr address;
    struct cache_page *page;
    struct cached_layout *next;
};

struct layout_cache {
    struct binding on;
    int64_t page_bytes; /* a larger layout gets a larger page */
    int64_t bytes, clock;
    struct cache_page *pages;
    struct table by_serial;
    uint64_t newest_evicted; /* a serial */
    CUstream uploads;
    CUevent uploaded;
    bool is_uploading;
};

/* Start from zeros. */
sluice_status layout_cache_open(struct layout_cache *cache, struct binding on, int64_t page_bytes);
/* Give CUDA's resources back, and then the host's. The first is left out if the context is dead. */
void layout_cache_close(struct layout_cache *cache);
void layout_cache_free(struct layout_cache *cache);

/* NULL if it is not there. */
const struct cached_layout *layout_cache_find(struct layout_cache *cache,
                                              const sluice_layout *layout);

/* If not, adding empties a page without users, or allocates one. */
bool layout_cache_has_room(const struct layout_cache *cache, int64_t bytes);
sluice_status layout_cache_add(struct layout_cache *cache, const struct encoding *plan,
                               const struct cached_layout **out);

/* Order the stream's later work after all uploads so far. */
CUresult layout_cache_precede(struct layout_cache *cache, CUstream stream);

#endif
