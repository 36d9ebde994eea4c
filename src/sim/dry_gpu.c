/* A GPU without memory: one engine that computes, one for copies in, and one for copies out. */
#include "device/budget.h"
#include "sim/dry.h"

#include <math.h>
#include <stdlib.h>

struct dry_mark {
    double queued_at, seconds;
    double passes_at; /* infinite until its engine takes it up */
};

struct dry_lane {
    double open_seconds;  /* of what has been queued since the last mark */
    struct dry_gpu *peer; /* that this is copied from, if any */
    struct dry_mark marks[LANE_DEPTH];
    int next, waiting; /* the marks that their engine has not taken up */
};

struct dry_gpu {
    struct device device;
    const struct profile *profile;
    struct virtual_time *time;
    const struct bell *bell;
    double computing_until, receiving_until, sending_until;
    struct dry_lane lanes[LANE_COUNT];
};

static struct dry_gpu *gpu_of(struct device *device)
{
    return CONTAINER_OF(device, struct dry_gpu, device);
}

/* The urgent lane, or else the one that has waited longest; NULL if none waits. */
static struct dry_lane *next_to_compute(struct dry_gpu *gpu)
{
    if (gpu->lanes[LANE_URGENT].waiting)
        return &gpu->lanes[LANE_URGENT];
    struct dry_lane *best = NULL;
    for (struct dry_lane *lane = &gpu->lanes[LANE_URGENT]; lane < gpu->lanes + LANE_COUNT; lane++)
        if (lane->waiting &&
            (!best || lane->marks[lane->next].queued_at < best->marks[best->next].queued_at))
            best = lane;
    return best;
}

/* Start the kernels whose turn has come by now. A later one may yet be overtaken. */
static void advance(struct dry_gpu *gpu)
{
    struct dry_lane *lane = NULL;
    while (gpu->computing_until <= virtual_now(gpu->time) && (lane = next_to_compute(gpu))) {
        struct dry_mark *mark = &lane->marks[lane->next];
        lane->next = (lane->next + 1) % LANE_DEPTH;
        lane->waiting--;
        gpu->computing_until = fmax(gpu->computing_until, mark->queued_at) + mark->seconds;
        mark->passes_at = gpu->computing_until;
        virtual_ring(gpu->time, gpu->bell, mark->passes_at);
    }
}

static double take_engine(const struct dry_gpu *gpu, double *busy_until, double seconds)
{
    return *busy_until = fmax(*busy_until, virtual_now(gpu->time)) + seconds;
}

static void mark_copies(struct dry_gpu *gpu, int index, struct dry_mark *mark)
{
    struct dry_lane *lane = &gpu->lanes[index];
    double *engine = index == LANE_UPLOAD ? &gpu->receiving_until : &gpu->sending_until;
    mark->passes_at = take_engine(gpu, engine, mark->seconds);
    if (lane->peer)
        mark->passes_at = *engine =
            fmax(*engine, take_engine(gpu, &lane->peer->sending_until, mark->seconds));
    lane->peer = NULL;
    virtual_ring(gpu->time, gpu->bell, mark->passes_at);
}

static sluice_status mark(struct device *device, int index, int slot)
{
    struct dry_gpu *gpu = gpu_of(device);
    struct dry_lane *lane = &gpu->lanes[index];
    advance(gpu);
    lane->marks[slot] = (struct dry_mark){virtual_now(gpu->time), lane->open_seconds, INFINITY};
    lane->open_seconds = 0;
    if (index < LANE_URGENT) {
        mark_copies(gpu, index, &lane->marks[slot]);
    } else if (!lane->waiting++) {
        lane->next = slot;
        advance(gpu);
    }
    return SLUICE_OK;
}

static sluice_status has_passed(struct device *device, int lane, int slot, bool *passed)
{
    struct dry_gpu *gpu = gpu_of(device);
    advance(gpu);
    *passed = gpu->time->is_out_of_time ||
              gpu->lanes[lane].marks[slot].passes_at <= virtual_now(gpu->time);
    return SLUICE_OK;
}

static sluice_status queue_copy(struct device *device, int lane, const struct device_copy *copy)
{
    struct dry_gpu *gpu = gpu_of(device);
    const struct link_profile *link =
        copy->from_device ? &gpu->profile->from_gpu : &gpu->profile->to_gpu;
    if (copy->from_device && copy->to_device && copy->from_device != device) {
        link = &gpu->profile->between_gpus;
        gpu->lanes[lane].peer = gpu_of(copy->from_device);
    }
    gpu->lanes[lane].open_seconds +=
        link->latency + (double)(copy->width * copy->height) / link->bytes_a_second;
    return SLUICE_OK;
}

static sluice_status queue_packs(struct device *device, int lane, const struct device_pack packs[],
                                 int count)
{
    struct dry_gpu *gpu = gpu_of(device);
    double seconds = gpu->profile->gpu.task_seconds;
    for (int i = 0; i < count; i++)
        seconds += 2 * (double)packs[i].bytes / gpu->profile->gpu.bytes_a_second;
    gpu->lanes[lane].open_seconds += seconds;
    return SLUICE_OK;
}

void dry_gpu_compute(const struct device_slot *slot, double seconds)
{
    gpu_of(slot->device)->lanes[slot->lane].open_seconds += seconds;
}

static bool reaches(struct device *device, struct device *peer)
{
    (void)peer;
    return gpu_of(device)->profile->between_gpus.bytes_a_second > 0;
}

static enum memory_kind classify(struct device *device, const void *address, int64_t bytes)
{
    (void)device, (void)address, (void)bytes;
    return MEMORY_PAGEABLE;
}

static sluice_status pinned_alloc(struct device *device, int64_t bytes, void **out)
{
    (void)device, (void)bytes;
    *out = DRY_ADDRESS;
    return SLUICE_OK;
}

static sluice_status pin(struct device *device, void *pages, int64_t bytes)
{
    (void)device, (void)pages, (void)bytes;
    return SLUICE_OK;
}

static sluice_status load(struct device *device, const struct device_image *image,
                          struct device_module **out)
{
    (void)image;
    *out = (struct device_module *)device;
    return SLUICE_OK;
}

static void unload(struct device *device, struct device_module *module)
{
    (void)device, (void)module;
}

static void let_go(struct device *device, void *memory)
{
    (void)device, (void)memory;
}

static sluice_status succeed(struct device *device)
{
    (void)device;
    return SLUICE_OK;
}

static void do_nothing(struct device *device)
{
    (void)device;
}

static void close_gpu(struct device *device)
{
    free(gpu_of(device));
}

struct device *dry_gpu_open(const struct profile *profile, struct virtual_time *time,
                            const struct bell *bell, int64_t bytes)
{
    /* No body runs and no caller's array is on it, so it needs no launches and no streams. */
    static const struct device_ops ops = {.enter = succeed,
                                          .leave = do_nothing,
                                          .copy = queue_copy,
                                          .pack = queue_packs,
                                          .mark = mark,
                                          .passed = has_passed,
                                          .reaches = reaches,
                                          .classify = classify,
                                          .pinned_alloc = pinned_alloc,
                                          .pinned_free = let_go,
                                          .pin = pin,
                                          .unpin = let_go,
                                          .load = load,
                                          .unload = unload,
                                          .rest = do_nothing,
                                          .wake = succeed,
                                          .close = close_gpu};
    struct dry_gpu *gpu = malloc(sizeof *gpu);
    if (!gpu)
        return NULL;
    const int64_t workspace = gpu_workspace_bytes(bytes);
    *gpu = (struct dry_gpu){.device = {.ops = &ops,
                                       .arena = DRY_ADDRESS,
                                       .arena_bytes = bytes - workspace,
                                       .workspace_bytes = workspace},
                            .profile = profile,
                            .time = time,
                            .bell = bell};
    return &gpu->device;
}
