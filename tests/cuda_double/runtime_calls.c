/* The CUDA runtime's calls for devices, memory and streams, over the double of the driver. */
#include "cuda_double/runtime.h"

#include <string.h>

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

cudaError_t cudaGetDevice(int *device)
{
    return STARTED(cuCtxGetDevice(device));
}

cudaError_t cudaDeviceSynchronize(void)
{
    return STARTED(cuCtxSynchronize());
}

cudaError_t cudaDeviceReset(void)
{
    int device = 0;
    const cudaError_t error = cudaGetDevice(&device);
    return error ? error : runtime_result(cuDevicePrimaryCtxReset(device));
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

/* With unified addresses it is portable and mapped, whatever the flags say. */
cudaError_t cudaHostAlloc(void **pHost, size_t size, unsigned int flags)
{
    return STARTED(
        cuMemHostAlloc(pHost, size, flags | CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP));
}

cudaError_t cudaMallocHost(void **ptr, size_t size)
{
    return cudaHostAlloc(ptr, size, 0);
}

cudaError_t cudaFreeHost(void *ptr)
{
    return STARTED(ptr ? cuMemFreeHost(ptr) : CUDA_SUCCESS);
}

static bool is_on_device(const void *address)
{
    unsigned type = 0;
    CUpointer_attribute asked = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
    cuPointerGetAttributes(1, &asked, (void *[]){&type}, (uintptr_t)address);
    return type == CU_MEMORYTYPE_DEVICE;
}

static CUresult copy(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind,
                     CUstream stream)
{
    if (bytes == 0)
        return CUDA_SUCCESS;
    /* The kinds count up as these two bits do. */
    const unsigned route = 2U * is_on_device(from) + is_on_device(to);
    REQUIRE(kind == cudaMemcpyDefault || kind == route, "a copy names the wrong direction");
    if (route == cudaMemcpyHostToDevice)
        return cuMemcpyHtoDAsync((uintptr_t)to, from, bytes, stream);
    if (route == cudaMemcpyDeviceToHost)
        return cuMemcpyDtoHAsync(to, (uintptr_t)from, bytes, stream);
    if (route == cudaMemcpyDeviceToDevice)
        return cuMemcpyDtoDAsync((uintptr_t)to, (uintptr_t)from, bytes, stream);
    const CUresult result = cuStreamSynchronize(stream);
    memcpy(to, from, bytes);
    return result;
}

cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind,
                            cudaStream_t stream)
{
    return STARTED(copy(dst, src, count, kind, stream));
}

/* As on a GPU, a copy within device memory returns before it is done. */
cudaError_t cudaMemcpy(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind)
{
    const cudaError_t error = cudaMemcpyAsync(dst, src, count, kind, NULL);
    return error || (is_on_device(dst) && is_on_device(src)) ? error : cudaStreamSynchronize(NULL);
}

cudaError_t cudaMemsetAsync(void *devPtr, int value, size_t count, cudaStream_t stream)
{
    REQUIRE(count % 4 == 0, "only memsets of whole words are modelled");
    return STARTED(
        cuMemsetD32Async((uintptr_t)devPtr, 0x01010101U * (uint8_t)value, count / 4, stream));
}

cudaError_t cudaMemset(void *devPtr, int value, size_t count)
{
    return cudaMemsetAsync(devPtr, value, count, NULL);
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *pStream, unsigned int flags)
{
    return STARTED(cuStreamCreate(pStream, flags));
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    return STARTED(cuStreamSynchronize(stream));
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    return STARTED(cuStreamDestroy(stream));
}
