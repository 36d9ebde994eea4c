/* Packs and unpacks on a GPU, each checked against the host's, gaps and margins included. */
#ifndef SLUICE_TESTS_GPU_PACK_JOBS_H
#define SLUICE_TESTS_GPU_PACK_JOBS_H

#include "gpu/rig.h"

#include <sluice/packer.h>

/* An allocation, and what it should hold once the job is done. */
struct watched {
    char *start, *expected;
    int64_t bytes;
    bool is_pinned;
};

struct job {
    struct device_pack pack;
    struct watched items, packed;
    sluice_ticket ticket;
};

struct job_spec {
    const sluice_layout *layout;
    int64_t count;
    int64_t first, bytes; /* no bytes stand for all */
    bool unpacks, has_pinned_items, has_pinned_buffer, has_null_base;
    int items_skew, packed_skew; /* from an aligned address, and below 32 */
};

/* These use the rig's first GPU, which must be current, and wait for its stream. */
struct job job_create(struct job_spec spec, uint64_t *seed);
/* Its layout belongs to the caller. It may have no bytes. */
struct job job_create_random(uint64_t *seed, sluice_layout **layout);
void job_check_and_free(struct job *job);

sluice_status job_request(struct job *job, sluice_packer *packer, void *stream);

/* `count` runs of `bytes`, each `stride` after the last. */
sluice_layout *rows_layout(int64_t count, int64_t bytes, int64_t stride);
/* `count` runs of 4 bytes, at irregular offsets. */
sluice_layout *scattered_layout(int64_t count, uint64_t *seed);

#endif
