#include "smooth_kernel.cuh"

void smooth_launch(struct smoothing step, void *stream)
{
    smooth<<<SIDE, SIDE, 0, (cudaStream_t)stream>>>(step);
}
