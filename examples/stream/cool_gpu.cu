#include "cool_kernel.cuh"

sluice_status cool_launch(const sluice_tile *tile, void *stream)
{
    cool_tile<<<(unsigned)tile->cols, 256, 0, (cudaStream_t)stream>>>(*tile);
    const cudaError_t error = cudaGetLastError();
    return error ? sluice_fail(SLUICE_EKERNEL, "cool: %s", cudaGetErrorString(error)) : SLUICE_OK;
}

/* The tile is in GPU memory already. */
sluice_status cool_cuda(sluice_task *task, const sluice_tile tiles[], const void *)
{
    return cool_launch(&tiles[0], sluice_task_stream(task));
}
