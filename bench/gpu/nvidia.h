/* The driver, cuBLAS and cuSOLVER, loaded at run time so that the program starts without them. */
#ifndef BENCH_GPU_NVIDIA_H
#define BENCH_GPU_NVIDIA_H

#include <cublasXt.h>
#include <cublas_v2.h>
#include <cuda.h>
#include <cusolverDn.h>
#include <sluice/flow.h>
#include <stdbool.h>

/* cuda.h renames some of these by macro, and the slots and symbols follow it. */
#define CUDA_CALLS(X)                                                                              \
    X(cuInit)                                                                                      \
    X(cuDriverGetVersion)                                                                          \
    X(cuDeviceGet)                                                                                 \
    X(cuDeviceGetName)                                                                             \
    X(cuDevicePrimaryCtxRetain)                                                                    \
    X(cuCtxSetCurrent)                                                                             \
    X(cuStreamCreate)                                                                              \
    X(cuStreamSynchronize)                                                                         \
    X(cuStreamDestroy)                                                                             \
    X(cuMemGetInfo)                                                                                \
    X(cuMemAlloc)                                                                                  \
    X(cuMemFree)                                                                                   \
    X(cuMemHostAlloc)                                                                              \
    X(cuMemFreeHost)                                                                               \
    X(cuMemcpyHtoDAsync)                                                                           \
    X(cuMemcpyDtoHAsync)                                                                           \
    X(cuMemcpyDtoDAsync)                                                                           \
    X(cuMemcpy2DAsync)                                                                             \
    X(cuPointerGetAttributes)                                                                      \
    X(cuModuleLoadData)                                                                            \
    X(cuModuleGetFunction)                                                                         \
    X(cuLaunchKernel)

#define SOLVER_CALLS(X)                                                                            \
    X(cusolverDnCreate)                                                                            \
    X(cusolverDnDestroy)                                                                           \
    X(cusolverDnSetStream)                                                                         \
    X(cusolverDnCreateParams)                                                                      \
    X(cusolverDnDestroyParams)                                                                     \
    X(cusolverDnXpotrf_bufferSize)                                                                 \
    X(cusolverDnXpotrf)                                                                            \
    X(cusolverDnXgetrf_bufferSize)                                                                 \
    X(cusolverDnXgetrf)                                                                            \
    X(cusolverDnXgeqrf_bufferSize)                                                                 \
    X(cusolverDnXgeqrf)

#define BLAS_CALLS(X)                                                                              \
    X(cublasCreate)                                                                                \
    X(cublasDestroy)                                                                               \
    X(cublasSetStream)                                                                             \
    X(cublasDgemm)

/* These stay NULL if cuBLAS lacks them. */
#define XT_CALLS(X)                                                                                \
    X(cublasXtCreate)                                                                              \
    X(cublasXtDestroy)                                                                             \
    X(cublasXtDeviceSelect)                                                                        \
    X(cublasXtSetBlockDim)                                                                         \
    X(cublasXtDgemm)

#define NVIDIA_SLOT(call) __typeof__(call) *(call);

extern struct nvidia {
    CUDA_CALLS(NVIDIA_SLOT)
    SOLVER_CALLS(NVIDIA_SLOT)
    BLAS_CALLS(NVIDIA_SLOT)
    XT_CALLS(NVIDIA_SLOT)
} nvidia;

/* Fill the slots, and make the first GPU current for good. Returns NULL, or why there is none. */
const char *nvidia_open(void);

/* The same for any GPU, without cuBLAS and cuSOLVER. */
const char *nvidia_open_driver(int gpu);

/* Say in a note which GPU `benchmark` ran on. Returns false for the CUDA test double. */
bool note_gpu(const char *benchmark);

/* A flow on the first GPU, with a budget in bytes or 0. Without a GPU, the program ends. */
sluice_flow *gpu_flow_create(int64_t budget);

/* Release it with cuMemFreeHost. */
double *pinned_create(int64_t count);

/* Whether `bytes` fit in the host's free memory. If not, a note says that `what` is unmeasured. */
bool host_can_hold(const char *what, double bytes);

/* A budget that is to a matrix of order `n` as `gibibytes` is to one of order `full_n`. */
int64_t scaled_budget(int gibibytes, int64_t n, int64_t full_n);

/*
 * A little more than the GPU's memory, with a `budget` of 0. Unless `n` is `full_n`, a scaled
 * budget plays that memory.
 */
double oversized_bytes(int64_t n, int64_t full_n, int64_t *budget);

/* Make a call, and end the program if it fails. */
#define NVIDIA(call, ...) nvidia_check((int)nvidia.call(__VA_ARGS__), #call)
void nvidia_check(int result, const char *call);

#endif
