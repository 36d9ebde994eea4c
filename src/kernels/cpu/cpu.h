/* The operations of engine.h on a core. How they split their work depends on the shape alone. */
#ifndef SLUICE_KERNELS_CPU_CPU_H
#define SLUICE_KERNELS_CPU_CPU_H

#include "kernels/engine.h"

engine_fn cpu_gemm, cpu_hemm, cpu_herk, cpu_syrk, cpu_trsm, cpu_trmm;
engine_fn cpu_add, cpu_set;
engine_fn cpu_potrf, cpu_getrf, cpu_geqrt;

/* cpu_gemm for real types, one column of B as it is, and a beta of 1. */
engine_fn cpu_gemv;
/* cpu_gemm in slices of C's rows, or of its columns if it is wide, which idle cores may take. */
engine_fn cpu_parallel_gemm;
/* cpu_gemm, but faster at C += A^T B and C -= A B where A is tall and has a few columns. */
engine_fn cpu_thin_gemm;

sluice_status cpu_swap_rows(sluice_task *task, const struct row_pairs *pairs, const sluice_tile *X,
                            const sluice_tile *Y);
sluice_status cpu_copy_rows(sluice_task *task, const struct row_pairs *pairs, const sluice_tile *X,
                            const struct row_buffer *buffer, bool to_buffer);

#endif
