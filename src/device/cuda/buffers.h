/* The buffers that a packer lends. Each slab is one allocation, cut into buffers of one size. */
#ifndef SLUICE_DEVICE_CUDA_BUFFERS_H
#define SLUICE_DEVICE_CUDA_BUFFERS_H

#include "device/cuda/binding.h"

#include <sluice/packer.h>

/* Addresses that a GPU can use, once `shift` is added to them. */
struct reachable {
    uintptr_t start, bytes, shift;
};

static inline bool reachable_holds(const struct reachable *range, uintptr_t address)
{
    return address - range->start < range->bytes;
}

struct buffers {
    struct slab *slabs;
};

/* NULL if a slab must be added first. */
void *buffers_take(struct buffers *buffers, sluice_buffer_place place, int64_t bytes);
void buffers_give_back(struct buffers *buffers, const void *buffer);

/* The slab that holds the address, or NULL. */
const struct reachable *buffers_find(const struct buffers *buffers, uintptr_t address);

/* These two need the GPU to be current. */
sluice_status buffers_add_slab(struct buffers *buffers, struct binding on,
                               sluice_buffer_place place, int64_t bytes);
void buffers_close(struct buffers *buffers, struct binding on);

void buffers_free(struct buffers *buffers);

#endif
