/* Kernels that do one operation of engine.h. Each takes its tiles, and a `struct tile_op`. */
#ifndef SLUICE_KERNELS_KERNELS_H
#define SLUICE_KERNELS_KERNELS_H

#include "kernels/engine.h"

extern const sluice_kernel tile_gemm, tile_hemm, tile_herk, tile_syrk, tile_trsm, tile_trmm;
extern const sluice_kernel tile_add, tile_set;
extern const sluice_kernel tile_potrf, tile_getrf, tile_geqrt;

#endif
