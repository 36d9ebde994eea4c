/* Kernels such as a user would write. This file is also valid C, so that the double can run it. */
#include "gpu/user_kernels.h"

#ifdef __CUDACC__
#define KERNEL extern "C" __global__
#endif

KERNEL void axpy(struct axpy_args args)
{
    for (int64_t j = blockIdx.x; j < args.cols; j += gridDim.x)
        for (int64_t i = threadIdx.x; i < args.rows; i += blockDim.x)
            args.y[i + j * args.y_ld] += args.factor * args.x[i + j * args.x_ld];
}

/* One thread. */
KERNEL void mix(struct mix_args args)
{
    graph_mix(&args.task, args.tiles);
}

/* Keeps a real stream busy, so that what follows is still queued. The double is late by itself. */
KERNEL void dawdle(struct dawdle_args args)
{
#ifdef __CUDA_ARCH__
    const long long start = clock64();
    while (clock64() - start < args.cycles)
        continue;
#else
    (void)args;
#endif
}
