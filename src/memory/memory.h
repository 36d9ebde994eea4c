/* The memories of one rank, and the plan of what they hold. Only the submitting thread calls. */
#ifndef SLUICE_MEMORY_MEMORY_H
#define SLUICE_MEMORY_MEMORY_H

#include "device/device.h"
#include "memory/copy.h"

struct gpu_memory {
    struct device *device;
    struct tier arena;
    /* Pinned buffers for pageable memory; two, so that no upload queues behind a download. */
    struct tier upload, download;
};

struct memory {
    struct timeline *timeline;
    struct tier host;
    void *host_mapping;
    int64_t host_budget, staging_bytes;

    int gpu_count;
    struct gpu_memory *gpus[MAX_GPUS];

    uint64_t grant;
    int64_t foreign_bytes; /* of other ranks' data that is live here */
    int64_t bytes_to_gpu, bytes_from_gpu, bytes_between_gpus;
};

/* Start from zeros and a timeline; add the GPUs, and then the host, whose budget covers staging. */
sluice_status memory_add_gpu(struct memory *memory, struct device *device, int64_t host_share);
/* `workers` says how many temporaries can usefully be in flight. */
sluice_status memory_add_host(struct memory *memory, int64_t budget, int workers);
/* With `keep_host`, host memory stays mapped, since a broken network may still write to it. */
void memory_destroy(struct memory *memory, bool keep_host);

/* Fill in where the caller's array lives. */
sluice_status memory_locate(struct memory *memory, const void *array, int64_t bytes,
                            struct backing *backing);

int64_t memory_peak_host(const struct memory *memory);
int64_t memory_peak_gpu(const struct memory *memory);

static inline struct tier *memory_tier(struct memory *memory, int place)
{
    return place == HOST ? &memory->host : &memory->gpus[place]->arena;
}

/* A copy in a new block of `tier`, which it does not evict from; NULL if there is no room. */
struct copy *copy_create(struct tier *tier, int place, const sluice_tile *shape);
/* Its memory is free once the operations queued so far are done with it. */
void copy_release(struct memory *memory, struct copy *copy);

/* `slots` has room for a pointer for the host and for each GPU. */
sluice_status datum_init(struct memory *memory, struct datum *datum, const sluice_tile *shape,
                         const struct backing *backing, struct copy *slots[]);
void datum_destroy(struct memory *memory, struct datum *datum);
/* Release all copies, changed or not, so that the datum starts anew from its backing. */
void datum_reset(struct memory *memory, struct datum *datum);

#endif
