#include "device/cuda/layout_cache.h"

#include "base/number.h"
#include "base/settings.h"
#include "base/status.h"

#include <stdlib.h>

enum { FIRST_PAGES = 4 };

/* Only pages that launches are using take the cache beyond this many of the least size. */
enum { PAGES_MOST = 256 };

static void empty(struct layout_cache *cache, struct cache_page *page)
{
    while (page->layouts) {
        struct cached_layout *gone = page->layouts;
        page->layouts = gone->next;
        if (gone->serial > cache->newest_evicted)
            cache->newest_evicted = gone->serial;
        table_remove(&cache->by_serial, gone->serial);
        free(gone);
    }
    page->filled = 0;
}

static void release_memory(const struct layout_cache *cache, const struct cache_page *page)
{
    if (page->memory)
        cache->on.cu->MemFree(page->memory);
    if (page->image)
        cache->on.cu->MemFreeHost(page->image);
}

static void forget(struct layout_cache *cache, struct cache_page *page)
{
    for (struct cache_page **link = &cache->pages; *link; link = &(*link)->next) {
        if (*link == page) {
            *link = page->next;
            break;
        }
    }
    cache->bytes -= page->capacity;
    empty(cache, page);
    free(page);
}

static CUresult add_page(struct layout_cache *cache, int64_t capacity)
{
    struct cache_page *page = calloc(1, sizeof *page);
    if (!page)
        return CUDA_ERROR_OUT_OF_MEMORY;
    void *image = NULL;
    CUdeviceptr memory = 0;
    CUresult result = cache->on.cu->MemHostAlloc(&image, (size_t)capacity, 0);
    if (!result) {
        page->image = image;
        result = cache->on.cu->MemAlloc(&memory, (size_t)capacity);
    }
    if (result) {
        release_memory(cache, page);
        free(page);
        return result;
    }
    *page = (struct cache_page){memory, image, capacity, .next = cache->pages};
    cache->pages = page;
    cache->bytes += capacity;
    return CUDA_SUCCESS;
}

sluice_status layout_cache_open(struct layout_cache *cache, struct binding on, int64_t page_bytes)
{
    cache->on = on;
    cache->page_bytes = page_bytes;
    cache->by_serial.key_limit = UINT64_MAX;
    CUresult result = on.cu->StreamCreateWithPriority(&cache->uploads, CU_STREAM_NON_BLOCKING, 0);
    if (!result)
        result = on.cu->EventCreate(&cache->uploaded, CU_EVENT_DISABLE_TIMING);
    for (int i = 0; !result && i < FIRST_PAGES; i++)
        if (add_page(cache, page_bytes))
            break; /* that is an error only once a layout needs the page */
    return binding_check(on, result, "creating a cache of layouts");
}

void layout_cache_close(struct layout_cache *cache)
{
    if (cache->uploads) {
        cache->on.cu->StreamSynchronize(cache->uploads);
        cache->on.cu->StreamDestroy(cache->uploads);
    }
    if (cache->uploaded)
        cache->on.cu->EventDestroy(cache->uploaded);
    for (const struct cache_page *page = cache->pages; page; page = page->next)
        release_memory(cache, page);
}

void layout_cache_free(struct layout_cache *cache)
{
    while (cache->pages)
        forget(cache, cache->pages);
    table_free(&cache->by_serial);
}

const struct cached_layout *layout_cache_find(struct layout_cache *cache,
                                              const sluice_layout *layout)
{
    const struct cached_layout *found = table_find(&cache->by_serial, layout->serial);
    if (found)
        found->page->last_use = ++cache->clock;
    return found;
}

static int64_t capacity_for(const struct layout_cache *cache, int64_t bytes)
{
    int64_t capacity = cache->page_bytes;
    while (capacity < bytes)
        capacity *= 2;
    return capacity;
}

static struct cache_page *page_with_room(const struct layout_cache *cache, int64_t bytes)
{
    const int64_t capacity = capacity_for(cache, bytes);
    struct cache_page *page = cache->pages;
    while (page && (page->capacity != capacity || page->filled + bytes > capacity))
        page = page->next;
    return page;
}

bool layout_cache_has_room(const struct layout_cache *cache, int64_t bytes)
{
    return page_with_room(cache, bytes);
}

/* With a capacity of 0, any will do. */
static struct cache_page *longest_idle(const struct layout_cache *cache, int64_t capacity)
{
    struct cache_page *oldest = NULL;
    for (struct cache_page *page = cache->pages; page; page = page->next)
        if (!page->users && (!capacity || page->capacity == capacity) &&
            (!oldest || page->last_use < oldest->last_use))
            oldest = page;
    return oldest;
}

static void shrink_to(struct layout_cache *cache, int64_t bytes)
{
    for (struct cache_page *page; cache->bytes > bytes && (page = longest_idle(cache, 0));) {
        release_memory(cache, page);
        forget(cache, page);
    }
}

/*
 * The cache grows before it evicts for a large layout, which is dear to upload again; and for one
 * that has outlived an evicted one, or else a cycle of layouts would be uploaded on every turn.
 */
static sluice_status make_room(struct layout_cache *cache, const struct encoding *plan)
{
    const int64_t capacity = capacity_for(cache, plan->bytes);
    const int64_t limit = PAGES_MOST * cache->page_bytes;
    const bool should_grow =
        (capacity > cache->page_bytes || plan->layout->serial <= cache->newest_evicted) &&
        cache->bytes + capacity <= limit;
    struct cache_page *idle = longest_idle(cache, capacity);
    if (idle) {
        if (!should_grow || add_page(cache, capacity))
            empty(cache, idle);
        return SLUICE_OK;
    }
    shrink_to(cache, limit - capacity);
    CUresult result = add_page(cache, capacity);
    if (result == CUDA_ERROR_OUT_OF_MEMORY) {
        shrink_to(cache, 0);
        result = add_page(cache, capacity);
    }
    if (result == CUDA_ERROR_OUT_OF_MEMORY)
        return sluice_fail(SLUICE_ENOMEM,
                           "a layout needs %s of GPU %d and of pinned host memory, which the "
                           "driver refused",
                           size_text(capacity).text, cache->on.index);
    return binding_check(cache->on, result, "allocating memory for a layout");
}

static sluice_status upload(struct layout_cache *cache, const struct encoding *plan,
                            struct cache_page *page)
{
    const CUdeviceptr address = page->memory + (CUdeviceptr)page->filled;
    char *image = page->image + page->filled;
    encoding_write(plan, address, image);
    page->filled += plan->bytes;
    page->last_use = ++cache->clock;

    const struct cuda_driver *cu = cache->on.cu;
    CUresult result = cu->MemcpyHtoDAsync(address, image, (size_t)plan->bytes, cache->uploads);
    if (!result)
        result = cu->EventRecord(cache->uploaded, cache->uploads);
    cache->is_uploading |= !result;
    return binding_check(cache->on, result, "uploading a layout");
}

sluice_status layout_cache_add(struct layout_cache *cache, const struct encoding *plan,
                               const struct cached_layout **out)
{
    sluice_status status =
        layout_cache_has_room(cache, plan->bytes) ? SLUICE_OK : make_room(cache, plan);
    if (status)
        return status;
    struct cache_page *page = page_with_room(cache, plan->bytes);
    const CUdeviceptr address = page->memory + (CUdeviceptr)page->filled;
    status = upload(cache, plan, page);
    if (status)
        return status;

    struct cached_layout *added = malloc(sizeof *added);
    if (!added || !table_insert(&cache->by_serial, plan->layout->serial, added)) {
        free(added);
        return fail_memory("a cached layout");
    }
    *added = (struct cached_layout){plan->layout->serial, address, page, page->layouts};
    *out = page->layouts = added;
    return SLUICE_OK;
}

CUresult layout_cache_precede(struct layout_cache *cache, CUstream stream)
{
    if (!cache->is_uploading)
        return CUDA_SUCCESS;
    const CUresult result = cache->on.cu->EventQuery(cache->uploaded);
    if (result == CUDA_ERROR_NOT_READY)
        return cache->on.cu->StreamWaitEvent(stream, cache->uploaded, CU_EVENT_WAIT_DEFAULT);
    cache->is_uploading = false;
    return result;
}
