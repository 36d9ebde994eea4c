/*
 * What LU and QR share. Each step factors a panel: the tiles of one column from the diagonal down.
 * They are gathered into one tall tile where the diagonal tile lives, so that pivots and norms are
 * found without a message for each column. Beyond memory, the steps run on one slab of whole
 * columns at a time, while the earlier panels stream past it.
 */
#ifndef SLUICE_LINALG_PANEL_H
#define SLUICE_LINALG_PANEL_H

#include "kernels/kernels.h"
#include "matrix/matrix.h"

/* Whether the budget would force tiles that are too small to be fast. */
bool panels_would_be_narrow(const sluice_flow *flow, sluice_type type, int64_t rows, int64_t cols);

/* The tile size with which a few panels fit in every memory. If none will do, it fails the flow. */
int64_t panel_tile_size(sluice_flow *flow, sluice_type type, int64_t rows, int64_t cols);

/*
 * A itself if its tiles are square, lie on a grid, and make panels that fit. Else a new matrix of
 * which that is true, with A's value. NULL if it has failed the flow. A `saved_tile` other than 0
 * is a checkpoint's, and the only size that will do.
 */
sluice_data *panel_workable(sluice_flow *flow, sluice_data *A, int64_t saved_tile);

/* Fail the flow, since the tiles that a checkpoint fixes need `bytes` in each memory. */
void fail_for_saved_tiles(sluice_flow *flow, double bytes);

/* How many tile columns of `matrix` stay in memory beside a panel. Every rank gets the same. */
int64_t panel_slab_width(const struct matrix *matrix);

struct panels {
    const struct matrix *A;
    sluice_data *tall; /* a tile for each rank; destroy it when the last step is submitted */
};

/* False if it has failed the flow. */
bool panels_open(struct panels *panels, const struct matrix *A);

/*
 * Factor panel k with `kernel`, which gets the panel and then `output`, and `op` with its first
 * region set. The panel goes back to A's tiles.
 */
void panel_factor(const struct panels *panels, int64_t k, const sluice_kernel *kernel,
                  struct tile_op op, sluice_arg output, double flops);

/* The priorities that keep the next panel ahead of the other updates. */
enum { PRIORITY_NEXT_PANEL = 2, PRIORITY_PANEL };

#endif
