#include "device/cuda/buffers.h"

#include "base/number.h"
#include "base/settings.h"
#include "base/status.h"

#include <stdlib.h>

#define BUFFER_LEAST (4 * KIB)
#define SLAB_BYTES (2 * MIB)

struct slab {
    struct reachable range;
    sluice_buffer_place place;
    int64_t buffer_bytes;
    uint64_t all, idle; /* a bit for each buffer */
    struct slab *next;
};

/* Powers of two, with finer steps where a buffer fills a slab. */
static int64_t size_class(int64_t bytes)
{
    int64_t power = BUFFER_LEAST;
    while (power < bytes)
        power *= 2;
    return power <= SLAB_BYTES ? power : round_up(bytes, power / 8);
}

void *buffers_take(struct buffers *buffers, sluice_buffer_place place, int64_t bytes)
{
    const int64_t size = size_class(bytes);
    for (struct slab *slab = buffers->slabs; slab; slab = slab->next) {
        if (slab->idle && slab->place == place && slab->buffer_bytes == size) {
            const int index = __builtin_ctzll(slab->idle);
            slab->idle &= slab->idle - 1;
            return (void *)(slab->range.start + (uintptr_t)(index * size));
        }
    }
    return NULL;
}

static struct slab *slab_of(const struct buffers *buffers, uintptr_t address)
{
    struct slab *slab = buffers->slabs;
    while (slab && !reachable_holds(&slab->range, address))
        slab = slab->next;
    return slab;
}

void buffers_give_back(struct buffers *buffers, const void *buffer)
{
    struct slab *slab = slab_of(buffers, (uintptr_t)buffer);
    if (slab)
        slab->idle |=
            UINT64_C(1) << ((uintptr_t)buffer - slab->range.start) / (uintptr_t)slab->buffer_bytes;
}

const struct reachable *buffers_find(const struct buffers *buffers, uintptr_t address)
{
    const struct slab *slab = slab_of(buffers, address);
    return slab ? &slab->range : NULL;
}

static CUresult allocate(const struct cuda_driver *cu, struct slab *slab)
{
    CUdeviceptr address = 0;
    if (slab->place == SLUICE_ON_GPU) {
        const CUresult result = cu->MemAlloc(&address, slab->range.bytes);
        slab->range.start = address;
        return result;
    }
    void *memory = NULL;
    CUresult result = cu->MemHostAlloc(&memory, slab->range.bytes,
                                       CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP);
    if (result)
        return result;
    result = cu->MemHostGetDevicePointer(&address, memory, 0);
    if (result)
        cu->MemFreeHost(memory);
    slab->range.start = (uintptr_t)memory;
    slab->range.shift = address - slab->range.start;
    return result;
}

static void release(const struct cuda_driver *cu, const struct slab *slab)
{
    if (slab->place == SLUICE_ON_GPU)
        cu->MemFree(slab->range.start);
    else
        cu->MemFreeHost((void *)slab->range.start);
}

static void drop_idle_slabs(struct buffers *buffers, const struct cuda_driver *cu,
                            sluice_buffer_place place)
{
    for (struct slab **link = &buffers->slabs; *link;) {
        struct slab *slab = *link;
        if (slab->place == place && slab->idle == slab->all) {
            *link = slab->next;
            release(cu, slab);
            free(slab);
        } else {
            link = &slab->next;
        }
    }
}

sluice_status buffers_add_slab(struct buffers *buffers, struct binding on,
                               sluice_buffer_place place, int64_t bytes)
{
    struct slab *slab = malloc(sizeof *slab);
    if (!slab)
        return fail_memory("a packer's buffers");
    const int64_t size = size_class(bytes);
    const int64_t count = clamp64(SLAB_BYTES / size, 1, 64);
    const uint64_t all = UINT64_MAX >> (64 - count);
    *slab = (struct slab){{.bytes = (uintptr_t)(count * size)}, place, size, all, all, NULL};

    CUresult result = allocate(on.cu, slab);
    if (result == CUDA_ERROR_OUT_OF_MEMORY) {
        drop_idle_slabs(buffers, on.cu, place);
        result = allocate(on.cu, slab);
    }
    if (result) {
        free(slab);
    } else {
        slab->next = buffers->slabs;
        buffers->slabs = slab;
    }
    if (result == CUDA_ERROR_OUT_OF_MEMORY)
        return sluice_fail(SLUICE_ENOMEM, "on GPU %d, the driver refused %s of %s memory", on.index,
                           size_text(count * size).text,
                           place == SLUICE_ON_GPU ? "device" : "pinned host");
    return binding_check(on, result, "allocating a buffer");
}

void buffers_close(struct buffers *buffers, struct binding on)
{
    for (const struct slab *slab = buffers->slabs; slab; slab = slab->next)
        release(on.cu, slab);
}

void buffers_free(struct buffers *buffers)
{
    while (buffers->slabs) {
        struct slab *gone = buffers->slabs;
        buffers->slabs = gone->next;
        free(gone);
    }
}
