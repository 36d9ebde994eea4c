/* Copies between a GPU and pinned memory, itself or a peer, and its packs. */
#include "device/cuda/gpu.h"

#include "device/cuda/fuser.h"

bool gpu_reaches(struct device *device, struct device *peer)
{
    return gpu_of(device)->reachable >> gpu_of(peer)->index & 1U;
}

static bool enable_peer(const struct gpu *gpu, const struct gpu *peer)
{
    int possible = 0;
    CUstreamCaptureMode saved;
    if (gpu->cu.DeviceCanAccessPeer(&possible, gpu->handle, peer->handle) || !possible ||
        gpu_push(gpu, &saved))
        return false;
    const CUresult result = gpu->cu.CtxEnablePeerAccess(peer->context, 0);
    gpu_pop(gpu, saved);
    return result == CUDA_SUCCESS || result == CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED;
}

/* Access stays on for good: the program may have come to rely on it. */
void backend_connect(struct device *device, struct device *peer)
{
    if (device == peer || enable_peer(gpu_of(device), gpu_of(peer)))
        gpu_of(device)->reachable |= 1U << gpu_of(peer)->index;
}

static bool is_between_gpus(const struct device_copy *copy)
{
    return copy->to_device && copy->from_device && copy->to_device != copy->from_device;
}

static CUresult copy_run(const struct cuda_driver *cu, CUstream stream,
                         const struct device_copy *copy, int64_t run, int64_t length)
{
    char *to = (char *)copy->to + run * copy->to_pitch;
    const char *from = (const char *)copy->from + run * copy->from_pitch;
    const size_t bytes = (size_t)length;
    if (!copy->from_device)
        return cu->MemcpyHtoDAsync(device_address(to), from, bytes, stream);
    if (!copy->to_device)
        return cu->MemcpyDtoHAsync(to, device_address(from), bytes, stream);
    if (!is_between_gpus(copy))
        return cu->MemcpyDtoDAsync(device_address(to), device_address(from), bytes, stream);
    return cu->MemcpyPeerAsync(device_address(to), gpu_of(copy->to_device)->context,
                               device_address(from), gpu_of(copy->from_device)->context, bytes,
                               stream);
}

static CUresult copy_pitched_from_peer(const struct cuda_driver *cu, CUstream stream,
                                       const struct device_copy *copy)
{
    const CUDA_MEMCPY3D_PEER shape = {.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                                      .srcDevice = device_address(copy->from),
                                      .srcContext = gpu_of(copy->from_device)->context,
                                      .srcPitch = (size_t)copy->from_pitch,
                                      .srcHeight = (size_t)copy->height,
                                      .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                                      .dstDevice = device_address(copy->to),
                                      .dstContext = gpu_of(copy->to_device)->context,
                                      .dstPitch = (size_t)copy->to_pitch,
                                      .dstHeight = (size_t)copy->height,
                                      .WidthInBytes = (size_t)copy->width,
                                      .Height = (size_t)copy->height,
                                      .Depth = 1};
    return cu->Memcpy3DPeerAsync(&shape, stream);
}

static CUresult copy_pitched(const struct cuda_driver *cu, CUstream stream,
                             const struct device_copy *copy)
{
    if (is_between_gpus(copy))
        return copy_pitched_from_peer(cu, stream, copy);
    /* The driver reads the one address of each side that its memory type names. */
    const CUDA_MEMCPY2D shape = {
        .srcMemoryType = copy->from_device ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST,
        .srcHost = copy->from,
        .srcDevice = device_address(copy->from),
        .srcPitch = (size_t)copy->from_pitch,
        .dstMemoryType = copy->to_device ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST,
        .dstHost = copy->to,
        .dstDevice = device_address(copy->to),
        .dstPitch = (size_t)copy->to_pitch,
        .WidthInBytes = (size_t)copy->width,
        .Height = (size_t)copy->height};
    return cu->Memcpy2DAsync(&shape, stream);
}

static bool pitch_is_allowed(const struct gpu *gpu, int64_t pitch, int64_t width)
{
    return width <= pitch && pitch <= gpu->max_pitch;
}

static CUresult queue_copy(const struct gpu *gpu, CUstream stream, const struct device_copy *copy)
{
    if (copy->height == 1 || (copy->to_pitch == copy->width && copy->from_pitch == copy->width))
        return copy_run(&gpu->cu, stream, copy, 0, copy->width * copy->height);

    if (pitch_is_allowed(gpu, copy->to_pitch, copy->width) &&
        pitch_is_allowed(gpu, copy->from_pitch, copy->width)) {
        const CUresult result = copy_pitched(&gpu->cu, stream, copy);
        /* Within device memory, the driver may refuse a pitch that it did not choose. */
        if (result != CUDA_ERROR_INVALID_VALUE)
            return result;
    }
    CUresult result = CUDA_SUCCESS;
    for (int64_t run = 0; !result && run < copy->height; run++)
        result = copy_run(&gpu->cu, stream, copy, run, copy->width);
    return result;
}

sluice_status gpu_copy(struct device *device, int lane, const struct device_copy *copy)
{
    const struct gpu *gpu = gpu_of(device);
    if (copy->width == 0 || copy->height == 0)
        return SLUICE_OK;
    return gpu_check(gpu, queue_copy(gpu, gpu->lanes[lane].stream, copy), "a copy");
}

sluice_status gpu_pack(struct device *device, int lane, const struct device_pack packs[], int count)
{
    struct fuser *fuser = gpu_of(device)->fuser;
    sluice_status status = SLUICE_OK;
    for (int i = 0; !status && i < count; i++) {
        if (packs[i].bytes > 0)
            status = fuser_add(fuser, &packs[i]);
        const int pending = fuser->batch.count;
        if (!status && (pending == BATCH_MOST || (pending > 0 && i == count - 1)))
            status = fuser_launch(fuser, gpu_stream(device, lane));
    }
    fuser_truncate(fuser, 0);
    return status;
}
