/* Finding out before the work starts whether its data and its tasks will fit. */
#include "flow/data.h"
#include "flow/state.h"
#include "memory/spill.h"

/* The first tile is the largest. Tasks that run where the caller's array is need no room. */
static sluice_status check_task(sluice_flow *flow, const sluice_data *data, int tiles_a_task)
{
    struct memory *memory = &flow->memory;
    const sluice_tile shape = data->ops->shape(data, 0, 0);
    const int gpus = memory->gpu_count;
    const bool on_gpus = gpus && data->ops->place(data, 0, 0, gpus) != HOST;
    const bool is_on_a_gpu = data->backing.is_array && data->backing.array_place != HOST;

    sluice_status status = SLUICE_OK;
    for (int gpu = 0; on_gpus && !is_on_a_gpu && !status && gpu < gpus; gpu++)
        status = grant_check_tiles(memory, gpu, tile_bytes(&shape), tiles_a_task);
    if (!status && !data->backing.is_array)
        status = grant_check_tiles(memory, HOST, tile_bytes(&shape), on_gpus ? 1 : tiles_a_task);
    return status ? sluice_fail(status, "a task does not fit: %s", sluice_error_message()) : status;
}

void sluice_reserve(sluice_flow *flow, sluice_data *data, int tiles_a_task)
{
    if (!range_check(flow, sluice_all(data), "sluice_reserve") || !data->rows || !data->cols)
        return;
    sluice_status status = tiles_a_task > 0
                               ? check_task(flow, data, tiles_a_task)
                               : sluice_fail(SLUICE_EINVAL, "sluice_reserve: a task needs a tile");
    if (!status && !data->backing.is_array && !data->reserved.tiles) {
        const struct footprint own = data->ops->footprint(data);
        status = spill_reserve(&flow->memory, own);
        if (!status)
            data->reserved = own;
    }
    flow_record(flow, flow->number, status);
}
