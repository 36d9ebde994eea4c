/* Loading kernels, such as those that sluice_embed_kernels() of cmake/cuda.cmake embeds. */
#ifndef SLUICE_DEVICE_CUDA_IMAGE_H
#define SLUICE_DEVICE_CUDA_IMAGE_H

#include "device/cuda/driver.h"

/*
 * Load into the current context: a cubin if one fits the driver and the GPU, and else the PTX.
 * One of the two may be NULL.
 */
static inline CUresult image_try(const struct cuda_driver *cu, const void *cubins, const char *ptx,
                                 CUmodule *out)
{
    if (ptx && cubins && cu->version / 1000 >= CUDA_VERSION / 1000 &&
        cu->ModuleLoadData(out, cubins) == CUDA_SUCCESS)
        return CUDA_SUCCESS;
    return cu->ModuleLoadData(out, ptx ? ptx : cubins);
}

static inline sluice_status image_load(const struct cuda_driver *cu, const char *cubins,
                                       const char *ptx, CUmodule *out)
{
    return driver_check(cu, image_try(cu, cubins, ptx, out), "loading Sluice's kernels");
}

#endif
