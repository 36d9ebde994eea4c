/*
 * A block of Householder reflectors, Q = I - V T V^H, applied to a tile on any engine. V has ones
 * on its diagonal and zeros above, which are not read. W has a row for each reflector.
 */
#ifndef SLUICE_KERNELS_HOUSEHOLDER_H
#define SLUICE_KERNELS_HOUSEHOLDER_H

#include "kernels/engine.h"

/* An engine for these functions and geqrt alone, which is faster on cores if V is tall. */
const struct engine *panel_engine_of(sluice_task *task);
extern const struct engine cpu_panel_engine;

struct reflection {
    const struct engine *engine;
    sluice_task *task;
    sluice_tile V, C, W;
};

/* W = V^H C */
sluice_status reflection_project(const struct reflection *reflection);
/* C -= V W. It spoils W. */
sluice_status reflection_subtract(const struct reflection *reflection);
/* C = Q C, or Q^H C if `trans` is C. W is workspace. */
sluice_status reflection_apply(const struct reflection *reflection, sluice_tile T, char trans);

#endif
