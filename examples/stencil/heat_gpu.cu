#include "heat_kernel.cuh"

/* The blocks and the faces are in GPU memory already. */
sluice_status heat_cuda(sluice_task *task, const sluice_tile tiles[], const void *value)
{
    const heat_block block = heat_block_of(tiles, value);
    heat_planes<<<(unsigned)block.side, 256, 0, (cudaStream_t)sluice_task_stream(task)>>>(block);
    const cudaError_t error = cudaGetLastError();
    return error ? sluice_fail(SLUICE_EKERNEL, "heat: %s", cudaGetErrorString(error)) : SLUICE_OK;
}
