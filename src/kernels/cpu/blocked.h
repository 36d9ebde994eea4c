/* Level 3 operations in blocks that suit the caches, on our own micro-kernels. */
#ifndef SLUICE_KERNELS_CPU_BLOCKED_H
#define SLUICE_KERNELS_CPU_BLOCKED_H

#include "kernels/cpu/micro/micro.h"
#include "kernels/engine.h"
#include "machine/vector_unit.h"

/* Those of the type's precision, or NULL for the BLAS. */
const struct micro_kernels *micro_kernels_of(enum vector_unit unit, sluice_type type);
/* The kernels for an output of this type and shape, or NULL where the BLAS does the work. */
const struct micro_kernels *micro_kernels_for(const struct tile_op *op, const sluice_tile *output);

/* engine.gemm, but only in the triangle `uplo` of C unless that is 0. `task` may be NULL. */
sluice_status blocked_gemm(const struct micro_kernels *micro, sluice_task *task,
                           const struct tile_op *op, char uplo, const sluice_tile tiles[]);
/* engine.trsm or trmm of a real type, up to MOST_TRIANGLE_ORDER. */
sluice_status blocked_triangle(const struct micro_kernels *micro, sluice_task *task,
                               const struct tile_op *op, bool solves, const sluice_tile tiles[]);

#endif
