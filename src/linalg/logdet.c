/* The log-determinant: a sum over the factor's diagonal, reduced in a fixed tree. */
#include "linalg/triangle.h"

#include <sluice/linalg.h>

static int diagonal_owner(void *factor, int64_t i, int64_t j)
{
    (void)j;
    return (int)max64(sluice_owner(factor, i, i), 0);
}

static sluice_status add_cpu(sluice_task *task, const sluice_tile tiles[], const void *value)
{
    (void)task, (void)value;
    *(double *)tiles[0].data += *(const double *)tiles[1].data;
    return SLUICE_OK;
}

sluice_status sluice_cholesky_logdet(sluice_flow *flow, sluice_data *factor, double *logdet)
{
    static const sluice_kernel add = {.name = "add", .cpu = add_cpu};
    const sluice_part part = factor && factor->part ? factor->part : SLUICE_LOWER;
    struct triangle L;
    if (triangle_of(flow, "sluice_cholesky_logdet", part, factor, &L))
        return sluice_wait(flow);

    const sluice_matrix_spec spec = {.type = SLUICE_F64,
                                     .rows = max64(L.tiles, 1),
                                     .cols = 1,
                                     .tile_rows = 1,
                                     .owner = diagonal_owner,
                                     .owner_context = factor};
    sluice_data *sums = NULL;
    if (sluice_matrix_create(flow, &spec, &sums))
        return sluice_wait(flow);
    for (int64_t k = 0; k < L.tiles; k++)
        sluice_submit(flow, &tile_log_diagonal, RD(&L, k, k), SLUICE_WRITE(sums, k, 0));
    sluice_reduce(flow, &add, sluice_all(sums));

    double sum = 0;
    const sluice_status status = sluice_read(flow, sums, 0, 0, &sum, sizeof sum);
    sluice_data_destroy(sums);
    if (!status)
        *logdet = 2 * sum;
    return status;
}
