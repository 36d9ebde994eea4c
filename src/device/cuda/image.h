/* Kernels that are embedded in a binary, by sluice_embed_kernels() in cmake/cuda.cmake. */
#ifndef SLUICE_DEVICE_CUDA_IMAGE_H
#define SLUICE_DEVICE_CUDA_IMAGE_H

#include "device/cuda/driver.h"

#define EMBED_FILE(symbol, path)                                                                   \
    __asm__(".pushsection .rodata\n"                                                               \
            ".balign 16\n" #symbol ": .incbin \"" path "\"\n"                                      \
            ".byte 0\n"                                                                            \
            ".popsection");                                                                        \
    extern const char(symbol)[] __attribute__((visibility("hidden")))

/* Defines `name`_cubins and `name`_ptx, for this file alone. */
#define EMBED_KERNELS(name)                                                                        \
    EMBED_FILE(name##_cubins, KERNEL_IMAGE_STEM ".fatbin");                                        \
    EMBED_FILE(name##_ptx, KERNEL_IMAGE_STEM ".ptx")

/* Load into the current context: a cubin if one fits the driver and the GPU, and else the PTX. */
static inline sluice_status image_load(const struct cuda_driver *cu, const char *cubins,
                                       const char *ptx, CUmodule *out)
{
    if (cu->version / 1000 >= CUDA_VERSION / 1000 &&
        cu->ModuleLoadData(out, cubins) == CUDA_SUCCESS)
        return SLUICE_OK;
    return driver_check(cu, cu->ModuleLoadData(out, ptx), "loading Sluice's kernels");
}

#endif
