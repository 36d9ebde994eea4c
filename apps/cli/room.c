#include "room.h"

#include "element.h"

enum { TILES_A_TASK = 3 };

/* A matrix that is one tile, as large as the largest of any of `matrices`. */
static sluice_matrix_spec largest_tile(sluice_data *const matrices[], int count)
{
    sluice_matrix_spec largest = {.type = sluice_matrix_describe(matrices[0])->type};
    for (int i = 0; i < count; i++) {
        const sluice_matrix_spec *spec = sluice_matrix_describe(matrices[i]);
        const int64_t rows = smaller(spec->tile_rows, spec->rows);
        const int64_t cols = smaller(spec->tile_cols, spec->cols);
        if (rows * cols > largest.rows * largest.cols) {
            largest.rows = largest.tile_rows = rows;
            largest.cols = largest.tile_cols = cols;
        }
    }
    return largest;
}

/*
 * Asking first about just the largest tile, on cores and on a GPU, makes an error name a budget
 * that is enough for all of the matrices.
 */
static void check_task_room(sluice_flow *flow, sluice_matrix_spec tile, bool on_cores)
{
    sluice_data *largest = NULL;
    tile.prefer_cores = on_cores;
    if (!sluice_matrix_create(flow, &tile, &largest))
        sluice_reserve(flow, largest, TILES_A_TASK);
    sluice_data_destroy(largest);
}

sluice_status reserve_room(struct session *session, sluice_data *const matrices[], int count)
{
    sluice_flow *flow = session->flow;
    const sluice_matrix_spec tile = largest_tile(matrices, count);
    check_task_room(flow, tile, true);
    check_task_room(flow, tile, false);
    sluice_status status = sluice_wait(flow);
    if (status)
        return status;
    for (int i = 0; i < count; i++)
        sluice_reserve(flow, matrices[i], TILES_A_TASK);
    status = sluice_wait(flow);
    return status ? status : session_tell_of_spilling(session);
}
