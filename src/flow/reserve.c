/* Finding out before the work starts whether its data and its tasks will fit. */
#include "base/number.h"
#include "flow/data.h"
#include "flow/state.h"
#include "memory/cache.h"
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
    for (int gpu = 0; on_gpus && !is_on_a_gpu && !status && gpu < memory->gpu_count; gpu++)
        status = grant_check_tiles(memory, gpu, tile_bytes, tiles_a_task);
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

/* Data that has its values already only passes through the host, if the GPUs can hold it. */
static bool stays_on_gpus(const sluice_data *data, struct footprint footprint)
{
    const struct memory *memory = &data->flow->memory;
    int64_t room = 0;
    for (int gpu = 0; gpu < memory->gpu_count; gpu++)
        room += cache_usable_bytes(memory->gpus[gpu]->arena.budget);
    return is_placed_on_gpus(data) && (data->backing.fill || data->tiles.count) &&
           footprint.bytes <= room;
}

void sluice_reserve(sluice_flow *flow, sluice_data *data, int tiles_a_task)
{
    if (!range_check(flow, sluice_all(data), "sluice_reserve") || !data->rows || !data->cols)
        return;
    const sluice_tile largest = data->ops->shape(data, 0, 0);
    sluice_status status = tiles_a_task > 0
                               ? check_task(data, tile_bytes(&largest), tiles_a_task)
                               : sluice_fail(SLUICE_EINVAL, "sluice_reserve: a task needs a tile");
    if (!status && !data->backing.is_array && !data->reserved.tiles) {
        const struct footprint footprint = footprint_of(data, tile_bytes(&largest));
        if (!stays_on_gpus(data, footprint) && !(status = spill_reserve(&flow->memory, footprint)))
            data->reserved = footprint;
    }
    flow_record(flow, flow->number, status);
}
