#include "cool.h"

static sluice_status cool_cpu(sluice_task *task, const sluice_tile tiles[], const void *value)
{
    (void)task, (void)value;
    for (int64_t col = 0; col < tiles[0].cols; col++) {
        double *column = (double *)tiles[0].data + col * tiles[0].ld;
        for (int64_t row = 0; row < tiles[0].rows; row++)
            column[row] = COOLED(column[row]);
    }
    return SLUICE_OK;
}

const sluice_kernel cool = {
    .name = "cool",
    .cpu = cool_cpu,
#ifdef WITH_CUDA
    .cuda = cool_cuda,
#endif
};

/* Sluice fetches the next tiles and puts the last ones away while a tile is being cooled. */
void cool_step(sluice_flow *flow, sluice_data *plate)
{
    const sluice_range all = sluice_all(plate);
    for (int64_t j = 0; j < all.end_j; j++)
        for (int64_t i = 0; i < all.end_i; i++)
            sluice_submit(flow, &cool, SLUICE_UPDATE(plate, i, j));
}
