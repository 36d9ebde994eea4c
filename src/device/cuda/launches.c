#include "device/cuda/launches.h"

#include "base/number.h"
#include "base/status.h"

#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { ROW_BYTES = BATCH_MOST * sizeof(uint32_t), RING_BYTES = FLAG_ROWS * ROW_BYTES };

/* Whole pages, as that is what the driver pins. */
static size_t flag_bytes(void)
{
    return (size_t)round_up(RING_BYTES, sysconf(_SC_PAGESIZE));
}

void launches_init(struct launches *all, struct binding on)
{
    *all = (struct launches){.on = on, .by_number.key_limit = UINT64_MAX};
    list_init(&all->running);
    list_init(&all->spare);
}

static struct launch *first_of(const struct list *list)
{
    return CONTAINER_OF(list->next, struct launch, link);
}

static void free_list(struct list *list)
{
    for (struct list *link = list->next, *next = NULL; link != list; link = next) {
        next = link->next;
        free(CONTAINER_OF(link, struct launch, link));
    }
}

void launches_free(struct launches *all)
{
    free_list(&all->running);
    free_list(&all->spare);
    table_free(&all->by_number);
    if (all->flags)
        munmap(all->flags, flag_bytes());
}

/*
 * Where the driver will not pin them, events alone serve. They are shared, since after a fork() a
 * write to a private page may move us to a copy that the GPU does not see.
 */
static void map_flags(struct launches *all)
{
    const struct cuda_driver *cu = all->on.cu;
    void *pages =
        mmap(NULL, flag_bytes(), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    all->flags = pages == MAP_FAILED ? NULL : pages;
    if (!all->flags || cu->MemHostRegister(pages, flag_bytes(), CU_MEMHOSTREGISTER_DEVICEMAP))
        return;
    if (cu->MemHostGetDevicePointer(&all->mapped_flags, all->flags, 0)) {
        all->mapped_flags = 0;
        cu->MemHostUnregister(all->flags);
        return;
    }
    all->free_rows = (1U << FLAG_ROWS) - 1;
}

sluice_status launches_map_flags(struct launches *all, CUstream stream)
{
    const struct cuda_driver *cu = all->on.cu;
    CUdeviceptr counters = 0;
    CUresult result = cu->MemAlloc(&counters, RING_BYTES);
    if (!result) {
        all->counters = counters;
        result = cu->MemsetD32Async(counters, 0, FLAG_ROWS * BATCH_MOST, stream);
    }
    if (!result)
        result = cu->StreamSynchronize(stream);
    if (!result)
        map_flags(all);
    return binding_check(all->on, result, "allocating a packer's counters");
}

void launches_close(struct launches *all)
{
    const struct cuda_driver *cu = all->on.cu;
    while (!launches_collect(all, INT64_MAX) && !list_is_empty(&all->running))
        sched_yield();
    while (!list_is_empty(&all->running))
        launches_retire(all, first_of(&all->running));
    list_for_each (link, &all->spare)
        cu->EventDestroy(CONTAINER_OF(link, struct launch, link)->event);
    if (all->mapped_flags)
        cu->MemHostUnregister(all->flags);
    if (all->counters)
        cu->MemFree(all->counters);
}

static sluice_status add_spare(struct launches *all)
{
    CUevent event = NULL;
    const CUresult result = all->on.cu->EventCreate(&event, CU_EVENT_DISABLE_TIMING);
    if (result)
        return binding_check(all->on, result, "creating an event");
    struct launch *launch = calloc(1, sizeof *launch);
    if (!launch) {
        all->on.cu->EventDestroy(event);
        return fail_memory("a launch");
    }
    launch->event = event;
    list_append(&all->spare, &launch->link);
    return SLUICE_OK;
}

static void give_flags(struct launches *all, struct launch *launch, struct pack_args *args)
{
    launch->row = all->free_rows ? __builtin_ctz(all->free_rows) : NO_ROW;
    args->flags = args->counters = 0;
    if (launch->row == NO_ROW)
        return;
    all->free_rows &= ~(1U << launch->row);
    for (int i = 0; i < launch->count; i++)
        atomic_store_explicit(&all->flags[launch->row][i], 0, memory_order_relaxed);
    args->flags = all->mapped_flags + (uint64_t)launch->row * ROW_BYTES;
    args->counters = all->counters + (uint64_t)launch->row * ROW_BYTES;
}

sluice_status launches_begin(struct launches *all, struct pack_args *args, struct launch **out)
{
    const sluice_status status = list_is_empty(&all->spare) ? add_spare(all) : SLUICE_OK;
    if (status)
        return status;
    struct launch *launch = first_of(&all->spare);
    launch->number = all->count + 1;
    launch->count = args->count;
    if (!table_insert(&all->by_number, (uint64_t)launch->number, launch))
        return fail_memory("a launch");
    list_remove(&launch->link);
    list_append(&all->running, &launch->link);
    give_flags(all, launch, args);
    *out = launch;
    return SLUICE_OK;
}

void launches_retire(struct launches *all, struct launch *launch)
{
    while (launch->page_count > 0)
        launch->pages[--launch->page_count]->users--;
    if (launch->row != NO_ROW)
        all->free_rows |= 1U << launch->row;
    table_remove(&all->by_number, (uint64_t)launch->number);
    list_remove(&launch->link);
    list_append(&all->spare, &launch->link);
}

CUresult launches_poll(struct launches *all, struct launch *launch)
{
    int signalled = 0;
    while (signalled < launch->count && launch_has_signalled(all, launch, signalled))
        signalled++;
    const CUresult result =
        signalled == launch->count ? CUDA_SUCCESS : all->on.cu->EventQuery(launch->event);
    if (result == CUDA_SUCCESS)
        launches_retire(all, launch);
    return result == CUDA_ERROR_NOT_READY ? CUDA_SUCCESS : result;
}

CUresult launches_collect(struct launches *all, int64_t most)
{
    CUresult result = CUDA_SUCCESS;
    for (int64_t left = min64(most, (int64_t)all->by_number.count); !result && left > 0; left--) {
        struct launch *launch = first_of(&all->running);
        list_remove(&launch->link);
        list_append(&all->running, &launch->link);
        if (launch->number <= all->count)
            result = launches_poll(all, launch);
    }
    return result;
}
