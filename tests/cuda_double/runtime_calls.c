/* The CUDA runtime's calls that the examples make, over the double of the driver. */
#include "cuda_double/runtime.h"

/* The runtime holds a context for good, once it has used it. */
static CUresult bind(int device)
{
    int count = 0;
    CUcontext context = NULL;
    CUresult result = cuInit(0);
    if (!result)
        result = cuDeviceGetCount(&count);
    if (!result && (device < 0 || device >= count))
        result = CUDA_ERROR_INVALID_DEVICE;
    if (!result)
        result = cuDevicePrimaryCtxRetain(&context, device);
    return result ? result : cuCtxSetCurrent(context);
}

static CUresult start(void)
{
    CUcontext context = NULL;
    return cuCtxGetCurrent(&context) || !context ? bind(0) : CUDA_SUCCESS;
}

#define STARTED(call)                                                                              \
    runtime_result(({                                                                              \
        const CUresult refusal = start();                                                          \
        refusal ? refusal : (call);                                                                \
    }))

cudaError_t cudaGetDeviceCount(int *count)
{
    const CUresult result = cuInit(0);
    *count = 0;
    return runtime_result(result ? result : cuDeviceGetCount(count));
}

cudaError_t cudaSetDevice(int device)
{
    return runtime_result(bind(device));
}

cudaError_t cudaMalloc(void **devPtr, size_t size)
{
    CUdeviceptr address = 0;
    const cudaError_t error = STARTED(size ? cuMemAlloc(&address, size) : CUDA_SUCCESS);
    *devPtr = (void *)(uintptr_t)address;
    return error;
}

cudaError_t cudaFree(void *devPtr)
{
    return STARTED(devPtr ? cuMemFree((uintptr_t)devPtr) : CUDA_SUCCESS);
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *pStream, unsigned int flags)
{
    return STARTED(cuStreamCreate(pStream, flags));
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    return STARTED(cuStreamDestroy(stream));
}
