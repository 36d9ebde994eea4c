/* Finding out before the work starts whether its data and its tasks will fit, and making way. */
#include "base/number.h"
#include "flow/data.h"
#include "flow/state.h"
#include "memory/cache.h"
#include "memory/pinning.h"
#include "memory/rest.h"
#include "memory/spill.h"

#include <math.h>

/* Received panels stay until they are retired, and the next arrive meanwhile. */
enum { PANELS_RECEIVED = 2 };

static bool is_placed_on_gpus(const sluice_data *data)
{
    const int gpus = data->flow->memory.gpu_count;
    return gpus && data->ops->place(data, 0, 0, gpus) != HOST;
}

/* Tasks that run where the caller's array is need no room. */
static sluice_status check_task(const sluice_data *data, int64_t tile_bytes, int tiles_a_task)
{
    struct memory *memory = &data->flow->memory;
    const bool on_gpus = is_placed_on_gpus(data);
    const bool is_in_place = data->backing.is_array && !data->backing.layout;
    const bool is_on_a_gpu = is_in_place && data->backing.array_place != HOST;

    sluice_status status = SLUICE_OK;
    for (int gpu = 0; on_gpus && !is_on_a_gpu && !status && gpu < memory->gpu_count; gpu++) {
        rest_wake(memory, gpu);
        if (!rest_has_shrunk(memory, gpu)) /* else the cores run what does not fit */
            status = grant_check_tiles(memory, gpu, tile_bytes, tiles_a_task);
    }
    if (!status && !is_in_place)
        status = grant_check_tiles(memory, HOST, tile_bytes, on_gpus ? 1 : tiles_a_task);
    return status ? sluice_fail(status, "a task does not fit: %s", sluice_error_message()) : status;
}

/* The rank's own tiles with their padding, and its share of the panels that others send it. */
static struct footprint footprint_of(const sluice_data *data, int64_t tile_bytes)
{
    const sluice_flow *flow = data->flow;
    struct footprint sum = data->ops->footprint(data);
    const int64_t alignment = tier_alignment(&flow->memory.host, tile_bytes);
    const int64_t padding = round_up(tile_bytes, alignment) - tile_bytes;
    const int64_t panel =
        divide_up(data->rows, data->period_i) + divide_up(data->cols, data->period_j);
    const int64_t received = flow->ranks > 1 ? min64(PANELS_RECEIVED * panel, sum.tiles) : 0;

    const double bytes = (double)sum.bytes + (double)sum.tiles * (double)padding +
                         (double)received * (double)(tile_bytes + padding);
    return (struct footprint){min64(sum.tiles + received, MOST_FOOTPRINT / DISK_ALIGNMENT),
                              (int64_t)fmin(bytes, (double)MOST_FOOTPRINT)};
}

static int64_t room_on_gpus(const struct memory *memory)
{
    int64_t room = 0;
    for (int gpu = 0; gpu < memory->gpu_count; gpu++)
        room += cache_usable_bytes(memory->gpus[gpu]->arena.budget);
    return room;
}

/* Data that has its values already only passes through the host, if the GPUs can hold it. */
static bool stays_on_gpus(const sluice_data *data, struct footprint footprint)
{
    return is_placed_on_gpus(data) && (data->backing.fill || data->tiles.count) &&
           footprint.bytes <= room_on_gpus(&data->flow->memory);
}

static int64_t largest_tile_bytes(const sluice_data *data)
{
    const sluice_tile largest = data->ops->shape(data, 0, 0);
    return tile_bytes(&largest);
}

/* Returns whether the data has tiles, and has room. */
static bool reserve(sluice_flow *flow, sluice_data *data, int tiles_a_task)
{
    if (!range_check(flow, sluice_all(data), "sluice_reserve") || !data->rows || !data->cols)
        return false;
    sluice_status status = tiles_a_task > 0
                               ? check_task(data, largest_tile_bytes(data), tiles_a_task)
                               : sluice_fail(SLUICE_EINVAL, "sluice_reserve: a task needs a tile");
    if (!status && !data->backing.is_array && !data->reserved.tiles) {
        const struct footprint footprint = footprint_of(data, largest_tile_bytes(data));
        if (!stays_on_gpus(data, footprint) && !(status = spill_reserve(&flow->memory, footprint)))
            data->reserved = footprint;
    }
    flow_record(flow, flow->number, status);
    return !status;
}

void flow_reserve(sluice_flow *flow, sluice_data *data, int tiles_a_task)
{
    reserve(flow, data, tiles_a_task);
}

static int64_t bytes_in_host(const sluice_data *data)
{
    int64_t bytes = 0;
    for (uint64_t at = 0; at < data->tiles.capacity; at++) {
        const struct tile *tile = data->tiles.slots[at].value;
        if (tile && tile->datum.copies[HOST])
            bytes += tile->datum.copies[HOST]->block->bytes;
    }
    return bytes;
}

/*
 * The arena is dealt out from its start. So the announced data will lie within what is live now,
 * what is still to come of that data, and the blocks that drain meanwhile.
 */
static void pin_for_streaming(sluice_flow *flow)
{
    const struct tier *host = &flow->memory.host;
    double on_gpus = 0;
    double in_host = (double)tier_live(host);
    int64_t largest = 0;
    list_for_each (link, &flow->data) {
        const sluice_data *data = CONTAINER_OF(link, sluice_data, link);
        if (!data->is_announced)
            continue;
        const int64_t bytes = footprint_of(data, largest_tile_bytes(data)).bytes;
        on_gpus += is_placed_on_gpus(data) ? (double)bytes : 0;
        in_host += (double)(bytes - bytes_in_host(data));
        largest = max64(largest, bytes ? largest_tile_bytes(data) : 0);
    }
    in_host += (double)host->slack_blocks * (double)largest;
    if (on_gpus > (double)room_on_gpus(&flow->memory))
        pinning_extend(&flow->memory,
                       max64(host->top, (int64_t)fmin(in_host, (double)host->budget)));
}

void sluice_reserve(sluice_flow *flow, sluice_data *data, int tiles_a_task)
{
    if (reserve(flow, data, tiles_a_task) && flow->memory.gpu_count && !data->backing.is_array &&
        !data->is_announced) {
        data->is_announced = true;
        pin_for_streaming(flow);
    }
}
