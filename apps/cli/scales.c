#include "scales.h"

#include "element.h"

#include <sluice/blas.h>
#include <sluice/task.h>

/* The tiles are the scales of the rows, those of the columns, and a tile of the matrix. */
static sluice_status see_tile(sluice_task *task, const sluice_tile tiles[], const void *value)
{
    (void)task;
    (void)value;
    double *of_rows = tiles[0].data;
    double *of_cols = tiles[1].data;
    for (int64_t col = 0; col < tiles[2].cols; col++) {
        for (int64_t row = 0; row < tiles[2].rows; row++) {
            const double size = cabs(element_get(&tiles[2], row, col));
            of_rows[row] = fmax(of_rows[row], size);
            of_cols[col] = fmax(of_cols[col], size);
        }
    }
    return SLUICE_OK;
}

static sluice_status invert_tile(sluice_task *task, const sluice_tile tiles[], const void *value)
{
    (void)task;
    (void)value;
    double *scales = tiles[0].data;
    for (int64_t i = 0; i < tiles[0].rows; i++)
        scales[i] = scales[i] > 0 ? 1 / scales[i] : 0;
    return SLUICE_OK;
}

static const sluice_kernel see_kernel = {.name = "scales", .cpu = see_tile};
static const sluice_kernel invert_kernel = {.name = "invert scales", .cpu = invert_tile};

static sluice_status create_vector(sluice_flow *flow, int64_t rows, int64_t tile, sluice_data **out)
{
    const sluice_matrix_spec spec = {
        .type = SLUICE_F64, .rows = rows, .cols = 1, .tile_rows = tile, .prefer_cores = true};
    return sluice_matrix_create(flow, &spec, out);
}

sluice_status scales_create(sluice_flow *flow, const sluice_data *matrix, struct scales *out)
{
    const sluice_matrix_spec *spec = sluice_matrix_describe(matrix);
    const sluice_status status = create_vector(flow, spec->rows, spec->tile_rows, &out->of_rows);
    return status ? status : create_vector(flow, spec->cols, spec->tile_cols, &out->of_cols);
}

void scales_see(sluice_flow *flow, const struct scales *scales, sluice_range tiles)
{
    for (int64_t j = tiles.first_j; j < tiles.end_j; j++)
        for (int64_t i = tiles.first_i; i < tiles.end_i; i++)
            sluice_submit(flow, &see_kernel, SLUICE_AT(tiles.data, i, j),
                          SLUICE_UPDATE(scales->of_rows, i, 0),
                          SLUICE_UPDATE(scales->of_cols, j, 0), SLUICE_READ(tiles.data, i, j));
}

static sluice_status multiply_by_spread(sluice_flow *flow, sluice_data *vector, double *product)
{
    double largest = 0;
    double largest_inverse = 0;
    sluice_status status =
        sluice_norm(flow, SLUICE_NORM_MAX, SLUICE_FULL, sluice_whole(vector), &largest);
    for (int64_t i = 0; !status && i < sluice_all(vector).end_i; i++)
        sluice_submit(flow, &invert_kernel, SLUICE_UPDATE(vector, i, 0));
    if (!status)
        status =
            sluice_norm(flow, SLUICE_NORM_MAX, SLUICE_FULL, sluice_whole(vector), &largest_inverse);
    *product *= largest * largest_inverse;
    return status;
}

sluice_status scales_spread(sluice_flow *flow, const struct scales *scales, double *spread)
{
    *spread = 1;
    const sluice_status status = multiply_by_spread(flow, scales->of_rows, spread);
    return status ? status : multiply_by_spread(flow, scales->of_cols, spread);
}

void scales_destroy(struct scales *scales)
{
    sluice_data_destroy(scales->of_rows);
    sluice_data_destroy(scales->of_cols);
}
