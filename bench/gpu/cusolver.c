#include "gpu/cusolver.h"

#include "support/program.h"
#include "support/table.h"

#include <stdlib.h>

CUdeviceptr device_create(size_t bytes)
{
    CUdeviceptr memory = 0;
    const CUresult result = nvidia.cuMemAlloc(&memory, bytes + 1); /* 0 is refused */
    if (result == CUDA_ERROR_OUT_OF_MEMORY) {
        table_note("gpu: unmeasured: the peer's matrices do not fit; try a smaller --size");
        exit(EXIT_UNMEASURED);
    }
    nvidia_check((int)result, "cuMemAlloc");
    return memory;
}

void cusolver_open(struct cusolver *out)
{
    *out = (struct cusolver){.info = device_create(sizeof(int))};
    NVIDIA(cuStreamCreate, &out->stream, CU_STREAM_NON_BLOCKING);
    NVIDIA(cusolverDnCreate, &out->handle);
    NVIDIA(cusolverDnSetStream, out->handle, out->stream);
    NVIDIA(cusolverDnCreateParams, &out->parameters);
}

void cusolver_allocate_work(struct cusolver *solver, size_t device_bytes, size_t host_bytes)
{
    solver->device_work_bytes = device_bytes;
    solver->host_work_bytes = host_bytes;
    solver->device_work = device_create(device_bytes);
    solver->host_work = allocate((int64_t)host_bytes, 1);
}

void cusolver_close(struct cusolver *solver)
{
    NVIDIA(cusolverDnDestroyParams, solver->parameters);
    NVIDIA(cusolverDnDestroy, solver->handle);
    NVIDIA(cuStreamDestroy, solver->stream);
    NVIDIA(cuMemFree, solver->device_work);
    NVIDIA(cuMemFree, solver->info);
    free(solver->host_work);
}
