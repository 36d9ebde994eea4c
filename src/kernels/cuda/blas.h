/* The operations of kernels.h on a lane of a GPU, for whole tiles or for blocks of one. */
#ifndef SLUICE_KERNELS_CUDA_BLAS_H
#define SLUICE_KERNELS_CUDA_BLAS_H

#include "device/device.h"
#include "kernels/kernels.h"

/* Fails unless cuBLAS can take the tiles' types and sizes. */
sluice_status check_tiles_fit_cublas(const sluice_tile tiles[], int count);

sluice_status queue_trsm(const struct device_slot *slot, struct tile_op op, const sluice_tile *T,
                         const sluice_tile *B);
sluice_status queue_herk(const struct device_slot *slot, struct tile_op op, const sluice_tile *A,
                         const sluice_tile *C);

engine_fn cuda_potrf;

#endif
