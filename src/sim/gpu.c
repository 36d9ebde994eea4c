/* A GPU whose copies happen only when their marks pass, so that a missing dependency shows. */
#include "base/number.h"
#include "base/status.h"
#include "memory/move.h"
#include "sim/parts.h"

#include <stdlib.h>
#include <string.h>

enum { POISON = 0xa5 };

struct sim_mark {
    double passes_at;
    int copy_count, pack_count;
    struct device_copy *copies;
    struct device_pack *packs;
};

struct sim_lane {
    struct sim_mark open; /* what has been queued since the last mark */
    struct sim_mark marks[LANE_DEPTH];
    double busy_until;
};

struct sim_gpu {
    struct device device;
    const struct sim_machine *machine;
    struct virtual_time *time;
    double fails_at;
    int64_t pinned_bytes;
    struct sim_lane lanes[LANE_COUNT];
};

static struct sim_gpu *gpu_of(struct device *device)
{
    return CONTAINER_OF(device, struct sim_gpu, device);
}

static sluice_status enter(struct device *device)
{
    const struct sim_gpu *gpu = gpu_of(device);
    return gpu->fails_at > 0 && virtual_now(gpu->time) >= gpu->fails_at
               ? sluice_fail(SLUICE_EDEVICE, "a simulated fault")
               : SLUICE_OK;
}

static void leave(struct device *device)
{
    (void)device;
}

static sluice_status queue_copy(struct device *device, int lane, const struct device_copy *copy)
{
    struct sim_mark *open = &gpu_of(device)->lanes[lane].open;
    struct device_copy *copies =
        realloc(open->copies, ((size_t)open->copy_count + 1) * sizeof *copies);
    if (!copies)
        return fail_memory("a simulated copy");
    open->copies = copies;
    copies[open->copy_count++] = *copy;
    return SLUICE_OK;
}

static sluice_status queue_packs(struct device *device, int lane, const struct device_pack packs[],
                                 int count)
{
    struct sim_gpu *gpu = gpu_of(device);
    struct sim_mark *open = &gpu->lanes[lane].open;
    struct device_pack *all =
        realloc(open->packs, (size_t)(open->pack_count + count) * sizeof *all);
    if (!all)
        return fail_memory("a simulated pack");
    memcpy(all + open->pack_count, packs, (size_t)count * sizeof *all);
    open->packs = all;
    open->pack_count += count;
    if (gpu->machine->pack_launches)
        ++*gpu->machine->pack_launches;
    return SLUICE_OK;
}

static void free_mark(struct sim_mark *mark)
{
    free(mark->copies);
    free(mark->packs);
}

static void *stream(struct device *device, int lane)
{
    return &gpu_of(device)->lanes[lane];
}

static sluice_status mark(struct device *device, int index, int slot)
{
    struct sim_gpu *gpu = gpu_of(device);
    struct sim_lane *lane = &gpu->lanes[index];
    double seconds = gpu->machine->bus.latency;
    for (int i = 0; i < lane->open.copy_count; i++)
        seconds += (double)(lane->open.copies[i].width * lane->open.copies[i].height) /
                   gpu->machine->bus.bytes_a_second;
    for (int i = 0; i < lane->open.pack_count; i++)
        seconds += (double)lane->open.packs[i].bytes / gpu->machine->bus.bytes_a_second;

    lane->open.passes_at = lane->busy_until = virtual_end(gpu->time, lane->busy_until, seconds);
    free_mark(&lane->marks[slot]);
    lane->marks[slot] = lane->open;
    lane->open = (struct sim_mark){0};
    return SLUICE_OK;
}

static sluice_status has_passed(struct device *device, int lane, int slot, bool *passed)
{
    struct sim_gpu *gpu = gpu_of(device);
    const struct sim_mark *queued = &gpu->lanes[lane].marks[slot];
    *passed = queued->passes_at <= virtual_now(gpu->time);
    for (int i = 0; *passed && i < queued->copy_count; i++) {
        const struct device_copy *copy = &queued->copies[i];
        for (int64_t run = 0; run < copy->height; run++)
            memcpy((char *)copy->to + run * copy->to_pitch,
                   (const char *)copy->from + run * copy->from_pitch, (size_t)copy->width);
    }
    sluice_status status = SLUICE_OK;
    for (int i = 0; *passed && !status && i < queued->pack_count; i++)
        status = device_pack_on_host(&queued->packs[i]);
    return status;
}

static bool reaches(struct device *device, struct device *peer)
{
    (void)peer;
    return gpu_of(device)->machine->has_peer_copies;
}

static enum memory_kind classify(struct device *device, const void *address, int64_t bytes)
{
    (void)address, (void)bytes;
    return gpu_of(device)->machine->is_all_pinned ? MEMORY_PINNED : MEMORY_PAGEABLE;
}

static sluice_status pinned_alloc(struct device *device, int64_t bytes, void **out)
{
    (void)device;
    *out = malloc((size_t)bytes);
    return *out ? SLUICE_OK : fail_memory("simulated staging");
}

static void pinned_free(struct device *device, void *memory)
{
    (void)device;
    free(memory);
}

static sluice_status pin(struct device *device, void *pages, int64_t bytes)
{
    (void)pages;
    struct sim_gpu *gpu = gpu_of(device);
    if (bytes > gpu->machine->pinnable_bytes - gpu->pinned_bytes)
        return sluice_fail(SLUICE_ENOMEM, "a simulated refusal");
    gpu->pinned_bytes += bytes;
    return SLUICE_OK;
}

static void unpin(struct device *device, void *pages)
{
    (void)device, (void)pages;
}

/* Any image loads, and its kernels do nothing. */
static sluice_status load(struct device *device, const struct device_image *image,
                          struct device_module **out)
{
    (void)image;
    const sluice_status status = enter(device);
    if (!status)
        *out = (struct device_module *)device;
    return status;
}

static void unload(struct device *device, struct device_module *module)
{
    (void)device, (void)module;
}

static sluice_status launch(struct device *device, int lane, const struct device_launch *request)
{
    (void)device, (void)lane, (void)request;
    return SLUICE_OK;
}

static void rest(struct device *device)
{
    free(device->arena);
    device->arena = NULL;
}

static sluice_status take_arena(struct device *device, int64_t bytes)
{
    device->arena = bytes ? aligned_alloc(256, (size_t)round_up(bytes, 256)) : NULL;
    if (!device->arena)
        return fail_memory("a simulated GPU");
    memset(device->arena, POISON, (size_t)min64(bytes, MIB));
    device->arena_bytes = bytes;
    return SLUICE_OK;
}

static sluice_status wake(struct device *device)
{
    const struct sim_machine *machine = gpu_of(device)->machine;
    return take_arena(device, machine->gpu_bytes - machine->gpu_bytes_lost_at_rest);
}

static void close_gpu(struct device *device)
{
    struct sim_gpu *gpu = gpu_of(device);
    for (int lane = 0; lane < LANE_COUNT; lane++)
        for (int slot = 0; slot < LANE_DEPTH; slot++)
            free_mark(&gpu->lanes[lane].marks[slot]);
    free(device->arena);
    free(gpu);
}

struct device *sim_gpu_open(const struct sim_machine *machine, struct virtual_time *time, int rank)
{
    /* No caller's array is ever on it, so there is no stream to follow. */
    static const struct device_ops ops = {.enter = enter,
                                          .leave = leave,
                                          .copy = queue_copy,
                                          .pack = queue_packs,
                                          .launch = launch,
                                          .stream = stream,
                                          .mark = mark,
                                          .passed = has_passed,
                                          .reaches = reaches,
                                          .classify = classify,
                                          .pinned_alloc = pinned_alloc,
                                          .pinned_free = pinned_free,
                                          .pin = pin,
                                          .unpin = unpin,
                                          .load = load,
                                          .unload = unload,
                                          .rest = rest,
                                          .wake = wake,
                                          .close = close_gpu};
    struct sim_gpu *gpu = calloc(1, sizeof *gpu);
    if (!gpu || take_arena(&gpu->device, machine->gpu_bytes)) {
        free(gpu);
        return NULL;
    }
    gpu->device.ops = &ops;
    gpu->device.is_host_memory = true;
    gpu->machine = machine;
    gpu->time = time;
    gpu->fails_at = rank == machine->ranks - 1 ? machine->gpu_fails_at : 0;
    return &gpu->device;
}
