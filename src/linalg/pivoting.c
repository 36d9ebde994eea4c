#include "linalg/pivoting.h"

#include "base/status.h"
#include "linalg/panel.h"

#include <stdlib.h>
#include <string.h>

/* Tile (k, k % grid_cols) of such a matrix lives with panel k. */
static sluice_data *one_tile_a_panel(const struct matrix *A, sluice_type type, int64_t panels,
                                     int64_t length)
{
    const sluice_matrix_spec spec = {.type = type,
                                     .rows = panels * length,
                                     .cols = A->spec.grid_cols,
                                     .tile_rows = length,
                                     .tile_cols = 1,
                                     .grid_rows = A->spec.grid_rows,
                                     .grid_cols = A->spec.grid_cols};
    sluice_data *data = NULL;
    sluice_matrix_create(A->data.flow, &spec, &data);
    return data;
}

bool pivots_open(struct pivots *pivots, const struct matrix *A)
{
    const int64_t groups = A->spec.grid_rows;
    const struct tiling diagonal = {min64(A->spec.rows, A->spec.cols),
                                    min64(A->rows.size, A->cols.size)};
    *pivots = (struct pivots){
        .layout = {A->rows.size, diagonal.size, groups, divide_up(A->data.rows, groups)},
        .diagonal = diagonal,
        .grid_cols = A->spec.grid_cols};
    pivots->chosen = one_tile_a_panel(A, SLUICE_I64, tiling_count(diagonal), diagonal.size);
    pivots->plans =
        one_tile_a_panel(A, SLUICE_I32, tiling_count(diagonal), plan_words(&pivots->layout));
    return pivots->chosen && pivots->plans;
}

void pivots_close(struct pivots *pivots)
{
    sluice_data_destroy(pivots->chosen);
    sluice_data_destroy(pivots->plans);
}

sluice_arg pivots_output(const struct pivots *pivots, int64_t k)
{
    return SLUICE_WRITE(pivots->chosen, k, k % pivots->grid_cols);
}

void pivots_plan(sluice_flow *flow, const struct pivots *pivots, int64_t k)
{
    const struct plan_request request = {pivots->layout, k, tiling_extent(pivots->diagonal, k)};
    const int64_t j = k % pivots->grid_cols;
    sluice_submit(flow, &make_pivot_plan, SLUICE_READ(pivots->chosen, k, j),
                  SLUICE_WRITE(pivots->plans, k, j), SLUICE_VALUE(request),
                  SLUICE_PRIORITY(PRIORITY_PANEL));
}

sluice_status pivots_read(sluice_flow *flow, const struct pivots *pivots, int64_t out[])
{
    const struct tiling diagonal = pivots->diagonal;
    const size_t bytes = (size_t)diagonal.size * sizeof(int64_t);
    int64_t *chosen = malloc(bytes);
    if (!chosen) /* the first read then tells the other ranks */
        sluice_flow_fail(flow, SLUICE_ENOMEM, "no memory for a panel's pivots");

    sluice_status status = SLUICE_OK;
    for (int64_t k = 0; !status && k < tiling_count(diagonal); k++) {
        status = sluice_read(flow, pivots->chosen, k, k % pivots->grid_cols, chosen, bytes);
        const int64_t first = tiling_cut(diagonal, k);
        for (int64_t at = 0; !status && chosen && at < tiling_extent(diagonal, k); at++)
            out[first + at] = first + chosen[at];
    }
    free(chosen);
    return status;
}

static sluice_status copy_in(sluice_task *task, const sluice_tile tiles[], const void *chosen)
{
    (void)task;
    memcpy(tiles[0].data, chosen, (size_t)tile_bytes(&tiles[0]));
    return SLUICE_OK;
}

sluice_status pivots_write(sluice_flow *flow, const struct pivots *pivots, const int64_t given[])
{
    static const sluice_kernel kernel = {.name = "adopt pivots", .cpu = copy_in};
    const struct tiling diagonal = pivots->diagonal;
    int64_t *chosen = calloc((size_t)diagonal.size, sizeof *chosen);
    if (!chosen)
        return flow_lose_step(flow, fail_memory("a panel's pivots"));

    const sluice_arg value =
        sluice_make_arg(SLUICE_ARG_VALUE, NULL, chosen, diagonal.size * (int64_t)sizeof *chosen, 0);
    for (int64_t k = 0; k < tiling_count(diagonal); k++) {
        const int64_t first = tiling_cut(diagonal, k);
        for (int64_t at = 0; at < tiling_extent(diagonal, k); at++)
            chosen[at] = given[first + at] - first;
        sluice_submit(flow, &kernel, pivots_output(pivots, k), value);
        pivots_plan(flow, pivots, k);
    }
    free(chosen);
    return SLUICE_OK;
}
