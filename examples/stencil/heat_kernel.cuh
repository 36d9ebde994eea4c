/* A block of threads for each plane. It is also valid C, so tests can run it without a GPU. */
#include "heat.h"

__global__ void heat_planes(struct heat_block block)
{
    for (int64_t at = threadIdx.x; at < block.side * block.side; at += blockDim.x)
        heat_cell(&block, at % block.side, at / block.side, blockIdx.x);
}
