/* A reduction is ordinary tasks, in a binary tree over the tiles in column-major order. */
#include "flow/data.h"

#include <sluice/task.h>

void sluice_reduce(sluice_flow *flow, const sluice_kernel *combine, sluice_range tiles)
{
    const int64_t rows = tiles.end_i - tiles.first_i;
    if (!range_check(flow, tiles, "sluice_reduce") || rows <= 0)
        return;
    const int64_t count = rows * (tiles.end_j - tiles.first_j);

    for (int64_t gap = 1; gap < count; gap *= 2) {
        for (int64_t into = 0; into + gap < count; into += 2 * gap) {
            const int64_t i = tiles.first_i + (into + gap) % rows;
            const int64_t j = tiles.first_j + (into + gap) / rows;
            sluice_submit(
                flow, combine,
                SLUICE_UPDATE(tiles.data, tiles.first_i + into % rows, tiles.first_j + into / rows),
                SLUICE_READ(tiles.data, i, j));
            sluice_discard(flow, sluice_tiles(tiles.data, i, i + 1, j, j + 1));
        }
    }
}
