#include "memory/memory.h"

#include "base/number.h"
#include "base/status.h"
#include "memory/pinning.h"
#include "memory/spill.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

/* Small flows stay below this, and so never pay for clearing a huge page. */
#define SMALL_PAGE_BYTES (4 * MIB)
#define MOST_STAGING (64 * MIB)
/* Smaller tiles are not worth a page of padding; they reach the file through a buffer. */
#define DIRECT_IO_BYTES (64 * KIB)
/* In a smaller budget, room for tiles saves more time than packed copies do. */
#define LEAST_BUDGET_FOR_A_SHELF (512 * MIB)
enum { SHELVES_A_BUDGET = 32 };

void memory_init(struct memory *memory, struct timeline *timeline, struct disk *disk,
                 struct facts *facts)
{
    *memory = (struct memory){.timeline = timeline, .disk = disk, .facts = facts};
    spill_init(memory);
}

/* Only addresses are reserved: a page costs memory once a block on it is used. */
static sluice_status map_host(struct memory *memory, int64_t budget, bool wants_shelf)
{
    void *mapping = MAP_FAILED;
    for (;; budget -= budget / 4) { /* ulimit -v or strict overcommit may allow less */
        mapping = mmap(NULL, (size_t)(budget + HUGE_PAGE), PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (mapping != MAP_FAILED)
            break;
        if (budget < HUGE_PAGE)
            return fail_errno(SLUICE_ENOMEM, "cannot reserve host memory");
    }
    memory->host_mapping = mapping;

    char *base = (char *)mapping + (-(uintptr_t)mapping & (HUGE_PAGE - 1));
    if (budget > SMALL_PAGE_BYTES)
        madvise(base + SMALL_PAGE_BYTES, (size_t)(budget - SMALL_PAGE_BYTES), MADV_HUGEPAGE);
    if (wants_shelf && budget >= LEAST_BUDGET_FOR_A_SHELF) {
        const int64_t rest = round_down(budget - budget / SHELVES_A_BUDGET, HUGE_PAGE);
        memory->shelf = (struct shelf){.base = base + rest, .budget = budget - rest};
        budget = rest;
    }
    tier_init(&memory->host, memory->timeline, base, budget);
    return SLUICE_OK;
}

sluice_status memory_add_host(struct memory *memory, int64_t budget, int workers, bool wants_shelf)
{
    budget = max64(budget - memory->staging_bytes, 0);
    if (memory->is_dry)
        tier_init(&memory->host, memory->timeline, DRY_ADDRESS, budget);
    else if (map_host(memory, budget, wants_shelf))
        return SLUICE_ENOMEM;
    memory->host_budget = memory->host.budget + memory->shelf.budget + memory->staging_bytes;
    memory->workers = workers;
    memory->host.direct_from = DIRECT_IO_BYTES;
    memory->host.slack_blocks = 2 * workers + 4 * memory->gpu_count + 2;
    return SLUICE_OK;
}

sluice_status memory_add_gpu(struct memory *memory, struct device *device, int64_t host_share)
{
    const int64_t wanted = min64(host_share / 16, device->arena_bytes);
    const int64_t staging =
        round_down(clamp64(wanted, BLOCK_ALIGNMENT, MOST_STAGING), BLOCK_ALIGNMENT);
    struct gpu_memory *gpu = calloc(1, sizeof *gpu);
    void *pinned = NULL;
    const sluice_status status = gpu ? device->ops->pinned_alloc(device, 2 * staging, &pinned)
                                     : fail_memory("a GPU's record");
    if (status) {
        free(gpu);
        return status;
    }

    gpu->device = device;
    gpu->first_budget = device->arena_bytes;
    tier_init(&gpu->arena, memory->timeline, device->arena, device->arena_bytes);
    tier_init(&gpu->upload, memory->timeline, pinned, staging);
    tier_init(&gpu->download, memory->timeline, (char *)pinned + staging, staging);
    memory->staging_bytes += 2 * staging;
    memory->gpus[memory->gpu_count++] = gpu;
    return SLUICE_OK;
}

void memory_destroy(struct memory *memory, bool keep_host)
{
    pinning_end(memory);
    for (int i = 0; i < memory->gpu_count; i++) {
        struct gpu_memory *gpu = memory->gpus[i];
        gpu->device->ops->pinned_free(gpu->device, gpu->upload.base);
        tier_destroy(&gpu->arena);
        tier_destroy(&gpu->upload);
        tier_destroy(&gpu->download);
        free(gpu);
    }
    tier_destroy(&memory->host);
    tier_destroy(&memory->file);
    const size_t mapped = (size_t)(memory->host.budget + memory->shelf.budget + HUGE_PAGE);
    if (memory->host_mapping && keep_host)
        madvise(memory->host_mapping, mapped, MADV_DONTNEED);
    else if (memory->host_mapping)
        munmap(memory->host_mapping, mapped);
}

/* The kernel can tell without a fault, and without CUDA. If it will not say, assume the best. */
static bool host_can_read(const void *address)
{
    char byte = 0;
    const struct iovec to = {&byte, 1};
    const struct iovec from = {(void *)address, 1};
    return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == 1 || errno != EFAULT;
}

sluice_status memory_locate(struct memory *memory, const void *array, int64_t bytes,
                            struct backing *backing)
{
    bool on_a_gpu = false;
    *backing = (struct backing){.is_array = true, .is_pinned = true, .array_place = HOST};
    for (int i = 0; i < memory->gpu_count; i++) {
        struct device *device = memory->gpus[i]->device;
        const enum memory_kind kind = device->ops->classify(device, array, bytes);
        backing->is_pinned &= kind == MEMORY_PINNED;
        on_a_gpu |= kind == MEMORY_OTHER_DEVICE;
        if (kind == MEMORY_THIS_DEVICE)
            backing->array_place = i;
    }
    if (on_a_gpu && backing->array_place == HOST)
        return sluice_fail(SLUICE_EINVAL, "the array is on a GPU that this rank does not use");
    if (!memory->gpu_count && !memory->is_dry && !host_can_read(array))
        return sluice_fail(
            SLUICE_EINVAL,
            "the host cannot read the array; it may be on a GPU that this rank does not use");
    return SLUICE_OK;
}

void memory_count_foreign(struct memory *memory, int64_t bytes)
{
    memory->foreign_bytes += bytes;
    /* One step's worth of other ranks' data may drain while the next step's arrives. */
    memory->host.slack_bytes = max64(memory->host.slack_bytes, memory->foreign_bytes);
}

void memory_settle(struct memory *memory)
{
    memory->host.slack_bytes = 0; /* the next algorithm's steps may be smaller */
    memory->is_tight = memory->is_disk_full = false;
    for (int place = HOST; place < memory->gpu_count; place++) {
        struct tier *tier = memory_tier(memory, place);
        tier->is_full &= tier_live(tier) > tier->budget / 4;
        memory->is_tight |= tier->is_full;
    }
    for (int i = 0; i < memory->gpu_count; i++) /* one that could not wake may try again */
        memory->gpus[i]->is_resting |= !memory->gpus[i]->arena.budget;
    spill_shrink(memory);
}

int64_t memory_peak_host(const struct memory *memory)
{
    return memory->host.peak + atomic_load(&memory->shelf.peak) + memory->staging_bytes;
}

int64_t memory_peak_gpu(const struct memory *memory)
{
    int64_t peak = 0;
    for (int i = 0; i < memory->gpu_count; i++)
        peak = max64(peak, memory->gpus[i]->arena.peak + memory->gpus[i]->device->workspace_bytes);
    return peak;
}
