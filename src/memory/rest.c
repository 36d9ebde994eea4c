#include "memory/rest.h"

#include "base/number.h"
#include "base/settings.h"
#include "memory/cache.h"
#include "memory/pinning.h"

#include <sys/mman.h>
#include <unistd.h>

/* The start of the host's arena stays, so that small calls pay for no system call or page fault. */
#define KEPT_BYTES (4 * MIB)

void rest_empty_gpus(struct memory *memory)
{
    for (int gpu = 0; gpu < memory->gpu_count; gpu++)
        cache_evict_down_to(memory, gpu, 0);
}

static void start_anew(struct tier *tier, void *base, int64_t budget)
{
    const int64_t peak = tier->peak;
    tier_destroy(tier);
    tier_init(tier, tier->timeline, base, budget);
    tier->peak = peak;
}

/* A GPU would go on using the old pages behind pinned addresses, so those stay. */
static void drop_free_pages(struct memory *memory)
{
    struct tier *host = &memory->host;
    const int64_t page = sysconf(_SC_PAGESIZE);
    const int64_t kept = max64(KEPT_BYTES, memory->pinned.bytes);
    tier_merge(host);
    list_for_each (link, &host->blocks) {
        const struct block *block = CONTAINER_OF(link, struct block, by_address);
        const int64_t first = round_up(max64(block->offset, kept), page);
        const int64_t end = round_down(block->offset + block->bytes, page);
        if (block->is_free && first < end)
            madvise(host->base + first, (size_t)(end - first), MADV_DONTNEED);
    }
    tier_lower_top(host);
}

void rest_give_back(struct memory *memory)
{
    for (int i = 0; i < memory->gpu_count; i++) {
        struct gpu_memory *gpu = memory->gpus[i];
        if (!gpu->is_resting && !tier_live(&gpu->arena)) {
            gpu->device->ops->rest(gpu->device);
            gpu->is_resting = true;
        }
    }
    const int64_t pinned_bytes = memory->pinned.bytes;
    if (pinned_bytes && !tier_live(&memory->host)) {
        pinning_end(memory);
        madvise(memory->host.base, (size_t)pinned_bytes, MADV_DONTNEED); /* used or not */
    }
    if (memory->host.top > KEPT_BYTES)
        drop_free_pages(memory);
    const int64_t shelved = atomic_load(&memory->shelf.peak);
    if (shelved)
        madvise(memory->shelf.base,
                (size_t)min64(round_up(shelved, HUGE_PAGE), memory->shelf.budget), MADV_DONTNEED);
}

void rest_end(struct memory *memory, int gpu)
{
    struct gpu_memory *woken = memory->gpus[gpu];
    struct device *device = woken->device;
    const sluice_status status = device->ops->wake(device);
    start_anew(&woken->arena, device->arena, status ? 0 : device->arena_bytes);
    woken->is_resting = false;

    if (woken->has_warned || woken->arena.budget > woken->first_budget / 2)
        return;
    woken->has_warned = true;
    if (status)
        facts_add(memory->facts, FACT_WARNING, "after a rest, cores do the work of GPU %d: %s", gpu,
                  sluice_error_message());
    else
        facts_add(memory->facts, FACT_WARNING,
                  "after a rest, GPU %d has only %s free for tiles; cores run the tasks that need "
                  "more",
                  gpu, size_text(woken->arena.budget).text);
}
