/* The part "copy". A node's GPUs take turns, since they may share a switch or a memory bus. */
#include "base/number.h"
#include "base/status.h"
#include "flow/services.h"
#include "kernels/kernels.h"
#include "probe/gpu_site.h"
#include "probe/node.h"
#include "probe/points.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define LARGEST_COPY (32 * MIB)
#define LARGEST_WITHIN (256 * MIB) /* beyond a GPU's cache */
#define LARGEST_PERTURBED MIB
enum { LATENCY_BYTES = 8, LAUNCHES_A_WAIT = 64 };
/* What a GPU's turn must last for its sizes to be perturbed, and for LARGEST_WITHIN. */
static const double AMPLE_SECONDS = 1;

enum place { PINNED, PAGEABLE, OWN_GPU, PEER_GPU };

enum { UPLOAD, DOWNLOAD, BOTH_WAYS = 4, WITHIN, LAUNCH = 8, FROM_PEER, ROUTES = 11 };

/* A point's kind is its route, plus ROUTES times its peer. */
static const struct route {
    const char *test;
    enum place to, from;
    enum unit unit;
} routes[ROUTES] = {
    [UPLOAD] = {"copy.to_gpu.pinned", OWN_GPU, PINNED, BYTES_A_SECOND},
    [DOWNLOAD] = {"copy.from_gpu.pinned", PINNED, OWN_GPU, BYTES_A_SECOND},
    {"copy.to_gpu.pageable", OWN_GPU, PAGEABLE, BYTES_A_SECOND},
    {"copy.from_gpu.pageable", PAGEABLE, OWN_GPU, BYTES_A_SECOND},
    [BOTH_WAYS] = {"copy.both_ways", OWN_GPU, PINNED, BYTES_A_SECOND},
    [WITHIN] = {"copy.within_gpu", OWN_GPU, OWN_GPU, BYTES_A_SECOND},
    {"copy.latency.to_gpu", OWN_GPU, PINNED, SECONDS},
    {"copy.latency.from_gpu", PINNED, OWN_GPU, SECONDS},
    [LAUNCH] = {"launch.latency", OWN_GPU, OWN_GPU, SECONDS},
    [FROM_PEER] = {"copy.between_gpus", OWN_GPU, PEER_GPU, BYTES_A_SECOND},
    {"copy.latency.between_gpus", OWN_GPU, PEER_GPU, SECONDS},
};

/* Copies go from the first half of one buffer to the second half of another. */
struct copier {
    struct probe *probe;
    double seconds; /* for each GPU */
    struct gpu_site sites[MAX_GPUS];
    const struct gpu_site *site; /* whose turn it is */
    char *host[2];               /* by place */
    int64_t host_half, gpu_half;
    uint64_t seed;
    int count;
    struct point points[(ROUTES + 2) * MOST_SIZES];
};

static struct device_copy copy_of(const struct copier *copier, int kind, int64_t bytes)
{
    const struct route *route = &routes[kind % ROUTES];
    const struct gpu_site *sites[] = {NULL, NULL, copier->site, &copier->sites[kind / ROUTES]};
    const struct gpu_site *to = sites[route->to];
    const struct gpu_site *from = sites[route->from];
    return site_route(
        to, to ? to->memory + copier->gpu_half : copier->host[route->to] + copier->host_half, from,
        from ? from->memory : copier->host[route->from], bytes);
}

static int lane_of_copy(const struct device_copy *copy)
{
    return copy->to_device ? LANE_UPLOAD : LANE_DOWNLOAD;
}

static int copies_of(const struct copier *copier, const struct point *point,
                     struct device_copy copies[2])
{
    copies[0] = copy_of(copier, point->kind, point->size);
    copies[1] = copy_of(copier, DOWNLOAD, point->size);
    return point->kind == BOTH_WAYS ? 2 : 1;
}

/* As in NetPIPE, each copy has arrived before the next one starts. */
static sluice_status repeat_copies(const struct copier *copier, const struct point *point,
                                   int64_t repeats)
{
    struct device *device = copier->site->device;
    struct device_copy copies[2];
    const int count = copies_of(copier, point, copies);
    sluice_status status = SLUICE_OK;
    while (!status && repeats--) {
        for (int i = 0; !status && i < count; i++)
            status = device->ops->copy(device, lane_of_copy(&copies[i]), &copies[i]);
        for (int i = 0; !status && i < count; i++)
            status = site_finish(copier->site, lane_of_copy(&copies[i]));
    }
    return status;
}

/* One repetition is a whole queue, or a short trial would time the wait and not the launch. */
static sluice_status repeat_launches(const struct copier *copier, int64_t repeats)
{
    const struct gpu_site *site = copier->site;
    struct device_slot slot = {.device = site->device, .lane = LANE_URGENT};
    const sluice_tile tiny = {
        .data = site->memory, .rows = 4, .cols = 1, .ld = 4, .type = SLUICE_F64};
    sluice_status status = SLUICE_OK;
    for (int64_t left = repeats * LAUNCHES_A_WAIT; !status && left--;) {
        status = task_run_apart(copier->probe->flow, &slot, &tile_set, &tiny, 1,
                                &(struct tile_op){.alpha = 1});
        if (!status && left % LAUNCHES_A_WAIT == 0)
            status = site_finish(site, LANE_URGENT);
    }
    return status;
}

static sluice_status time_point(void *context, const struct point *point, int64_t repeats,
                                double *seconds)
{
    const struct copier *copier = context;
    struct device *device = copier->site->device;
    sluice_status status = device->ops->enter(device);
    if (status)
        return status;
    const double start = point_clock();
    status = point->kind == LAUNCH ? repeat_launches(copier, repeats)
                                   : repeat_copies(copier, point, repeats);
    *seconds += (point_clock() - start) / (point->kind == LAUNCH ? LAUNCHES_A_WAIT : 1);
    device->ops->leave(device);
    return status;
}

/* Give the source a new pattern. A GPU gets it in pieces, through the pinned buffer's end. */
static sluice_status plant(const struct copier *copier, const struct gpu_site *site, char *source,
                           int64_t bytes)
{
    sluice_status status = SLUICE_OK;
    for (int64_t at = 0; !status && at < bytes; at += copier->host_half) {
        char *piece = site ? copier->host[PINNED] + copier->host_half : source;
        const int64_t length = min64(bytes - at, copier->host_half);
        pattern_write(piece, length, copier->seed + (uint64_t)at);
        if (site)
            status = site_copy(site, site_route(site, source + at, NULL, piece, length));
        if (site) /* or a download that did nothing would pass */
            memset(piece, 0, (size_t)length);
    }
    return status;
}

static sluice_status inspect(const struct copier *copier, const struct device_copy *copy,
                             bool *is_right)
{
    const struct gpu_site *site = copy->to_device ? copier->site : NULL;
    sluice_status status = SLUICE_OK;
    for (int64_t at = 0; !status && *is_right && at < copy->width; at += copier->host_half) {
        char *piece = site ? copier->host[PINNED] : copy->to;
        const int64_t length = min64(copy->width - at, copier->host_half);
        if (site) {
            memset(piece, 0, (size_t)length);
            status = site_copy(site, site_route(NULL, piece, site, (char *)copy->to + at, length));
        }
        *is_right = pattern_holds(piece, length, copier->seed + (uint64_t)at);
    }
    return status;
}

static sluice_status verify(struct copier *copier, const struct point *point, bool *is_right)
{
    const struct gpu_site *peer = &copier->sites[point->kind / ROUTES];
    struct device_copy copies[2];
    const int count = copies_of(copier, point, copies);
    sluice_status status = SLUICE_OK;
    copier->seed++;
    for (int i = 0; !status && i < count; i++) {
        const struct device *from = copies[i].from_device;
        const struct gpu_site *site = from == copier->site->device ? copier->site : peer;
        status = plant(copier, from ? site : NULL, (char *)copies[i].from, point->size);
    }
    if (!status)
        status = time_point(copier, point, 1, &(double){0});
    for (int i = 0; !status && i < count; i++)
        status = inspect(copier, &copies[i], is_right);
    return status;
}

static void add_point(struct copier *copier, int kind, int64_t size)
{
    copier->points[copier->count++] = (struct point){
        .kind = kind, .size = size, .amount = (double)size * (kind == BOTH_WAYS ? 2 : 1)};
}

/* Whole curves for thousands of GPUs would swamp the profile, so most get only a few sizes. */
static void add_curve(struct copier *copier, int kind, bool is_whole)
{
    if (routes[kind % ROUTES].unit == SECONDS) {
        add_point(copier, kind, LATENCY_BYTES);
        return;
    }
    const int64_t largest = kind == WITHIN ? copier->gpu_half : copier->host_half;
    int64_t sizes[MOST_SIZES];
    const int count = trial_sizes(largest, is_whole && copier->seconds >= AMPLE_SECONDS, sizes);
    for (int i = 0; i < count && sizes[i] <= largest; i++) {
        const int64_t size = sizes[i];
        if (size == MIB || size == LARGEST_COPY || size == largest ||
            (is_whole && (size < LARGEST_PERTURBED || (size % 2 == 0 && size < LARGEST_COPY))))
            add_point(copier, kind, size);
    }
}

static void list_points(struct copier *copier, int gpu, bool is_whole)
{
    struct probe *probe = copier->probe;
    struct device *device = copier->site->device;
    copier->count = 0;
    for (int kind = 0; kind < FROM_PEER; kind++)
        add_curve(copier, kind, is_whole);
    for (int peer = 0; peer < probe->hardware->gpu_count; peer++) {
        if (peer == gpu || !copier->sites[peer].block)
            continue;
        if (!device->ops->reaches(device, copier->sites[peer].device)) {
            probe_skip(probe, routes[FROM_PEER].test,
                       "some GPUs have no direct access to each other");
            continue;
        }
        add_curve(copier, FROM_PEER + peer * ROUTES, is_whole);
        add_curve(copier, FROM_PEER + 1 + peer * ROUTES, false);
        is_whole = false;
    }
}

static struct subject subject_of(const struct copier *copier, int kind)
{
    const struct route *route = &routes[kind % ROUTES];
    if (route->from == PEER_GPU)
        return (struct subject){.test = route->test,
                                .gpu = copier->sites[kind / ROUTES].number,
                                .peer_gpu = copier->site->number};
    return (struct subject){.test = route->test, .gpu = copier->site->number};
}

static sluice_status measure_gpu(struct copier *copier, int gpu)
{
    struct probe *probe = copier->probe;
    copier->site = &copier->sites[gpu];
    list_points(copier, gpu, probe->node->is_first && probe->node->index == 0 && gpu == 0);
    /* The rest of the time goes into verifying. */
    const struct timing_plan plan = {time_point, copier, 0.7 * copier->seconds,
                                     copier->seconds / 8};
    sluice_status status = points_time(copier->points, copier->count, plan);
    int wrong_kind = -1;
    for (int i = 0; !status && i < copier->count; i++) {
        const struct point *point = &copier->points[i];
        struct subject subject = subject_of(copier, point->kind);
        bool is_right = true;
        if (point->trials && point->kind != LAUNCH && point->kind != wrong_kind)
            status = verify(copier, point, &is_right);
        point_record(probe, subject, routes[point->kind % ROUTES].unit, point);
        if (!status && !is_right) {
            wrong_kind = point->kind;
            subject.size = point->size;
            probe_fault(probe, subject, "a copy of %" PRId64 " B arrived wrong", point->size);
        }
    }
    return status;
}

/* A GPU that has no room is left out, and the others go on. */
static sluice_status open_buffers(struct copier *copier)
{
    struct probe *probe = copier->probe;
    copier->gpu_half = copier->seconds >= AMPLE_SECONDS ? LARGEST_WITHIN : LARGEST_COPY;
    for (int gpu = 0; gpu < probe->hardware->gpu_count; gpu++) {
        struct gpu_site *site = &copier->sites[gpu];
        probe_absorb(probe, (struct subject){.test = "copy"},
                     site_open(probe, gpu, 2 * copier->gpu_half, site));
        if (site->block)
            copier->gpu_half = site->bytes / 2;
    }
    copier->host_half = min64(copier->gpu_half, LARGEST_COPY);
    while (copier->host_half > MIB && 4 * copier->host_half > probe_host_room(probe))
        copier->host_half /= 2;

    struct device *device = probe->hardware->devices[0];
    void *pinned = NULL;
    const sluice_status status = device->ops->pinned_alloc(device, 2 * copier->host_half, &pinned);
    copier->host[PINNED] = pinned;
    copier->host[PAGEABLE] = malloc(2 * (size_t)copier->host_half);
    if (!copier->host[PAGEABLE])
        return fail_memory("the buffers of copies");
    pattern_write(copier->host[PAGEABLE], copier->host_half, 0);
    return status;
}

static sluice_status take_turn(struct probe *probe, void *context)
{
    (void)context;
    const struct node_survey *node = probe->node;
    struct copier *copier = calloc(1, sizeof *copier);
    if (!copier)
        return fail_memory("the figures of copies");
    copier->probe = probe;
    copier->seconds = probe->seconds / node_gpu_count(node);
    const sluice_status status = open_buffers(copier);
    probe_absorb(probe, (struct subject){.test = "copy"}, status);
    for (int gpu = 0; !status && gpu < probe->hardware->gpu_count; gpu++) {
        const struct gpu_site *site = &copier->sites[gpu];
        if (site->block && node_measures_gpu(node, node->index, gpu))
            probe_absorb(probe, (struct subject){.test = "copy", .gpu = site->number},
                         measure_gpu(copier, gpu));
    }
    for (int gpu = 0; gpu < probe->hardware->gpu_count; gpu++)
        site_close(&copier->sites[gpu]);
    struct device *device = probe->hardware->devices[0];
    device->ops->pinned_free(device, copier->host[PINNED]);
    free(copier->host[PAGEABLE]);
    free(copier);
    return SLUICE_OK;
}

sluice_status probe_copies(struct probe *probe)
{
    const int gpus = node_gpu_count(probe->node);
    if (!gpus)
        probe_skip_gpus(probe, "copy");
    else if (probe->hardware->gpu_count == 1)
        probe_skip(probe, routes[FROM_PEER].test, "%s",
                   gpus == 1 ? "there is only one GPU"
                             : "each rank has only one GPU; start one rank a node");
    return node_take_turns(probe, node_measures_a_gpu, take_turn, NULL);
}
