/*
 * The engine of a background task: a core's, but with large products cut into slices. So all cores
 * share one tile of a GPU's size, and none is long deaf to what the GPU waits for.
 */
#ifndef SLUICE_KERNELS_BACKGROUND_H
#define SLUICE_KERNELS_BACKGROUND_H

#include "kernels/engine.h"

/* The most rows and columns of a product's slice. Smaller ones spend more on packing. */
enum { BACKGROUND_SLICE = 384 };

const struct engine *background_engine(void);

#endif
