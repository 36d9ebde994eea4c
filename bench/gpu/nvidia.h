/* The driver and cuSOLVER, loaded at run time so that the program starts without them. */
#ifndef BENCH_GPU_NVIDIA_H
#define BENCH_GPU_NVIDIA_H

#include <cuda.h>
#include <cusolverDn.h>

/* cuda.h renames some of these by macro, and the slots and symbols follow it. */
#define DRIVER_CALLS(X)                                                                            \
    X(cuInit)                                                                                      \
    X(cuDriverGetVersion)                                                                          \
    X(cuDeviceGet)                                                                                 \
    X(cuDeviceGetName)                                                                             \
    X(cuDevicePrimaryCtxRetain)                                                                    \
    X(cuDevicePrimaryCtxRelease)                                                                   \
    X(cuCtxSetCurrent)                                                                             \
    X(cuStreamCreate)                                                                              \
    X(cuStreamSynchronize)                                                                         \
    X(cuStreamDestroy)                                                                             \
    X(cuMemAlloc)                                                                                  \
    X(cuMemFree)                                                                                   \
    X(cuMemHostAlloc)                                                                              \
    X(cuMemFreeHost)                                                                               \
    X(cuMemcpyHtoDAsync)                                                                           \
    X(cuMemcpyDtoHAsync)                                                                           \
    X(cuMemcpy2DAsync)

#define SOLVER_CALLS(X)                                                                            \
    X(cusolverDnCreate)                                                                            \
    X(cusolverDnDestroy)                                                                           \
    X(cusolverDnSetStream)                                                                         \
    X(cusolverDnCreateParams)                                                                      \
    X(cusolverDnDestroyParams)                                                                     \
    X(cusolverDnXpotrf_bufferSize)                                                                 \
    X(cusolverDnXpotrf)

#define NVIDIA_SLOT(call) __typeof__(call) *(call);

extern struct nvidia {
    DRIVER_CALLS(NVIDIA_SLOT)
    SOLVER_CALLS(NVIDIA_SLOT)
} nvidia;

/* Fill the slots and initialise the driver. Returns NULL, or why there is no GPU to measure. */
const char *nvidia_load(void);

/* Make a call, and end the program if it fails. */
#define NVIDIA(call, ...) nvidia_check((int)nvidia.call(__VA_ARGS__), #call)
void nvidia_check(int result, const char *call);

#endif
