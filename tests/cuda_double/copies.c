/* Copies and memsets. They read and write when they run, not when they are queued. */
#include "cuda_double/machine.h"

#include <string.h>

struct side {
    uintptr_t address;
    size_t pitch;
    bool on_host;
};

struct copy {
    struct side to, from;
    size_t width, height;
};

static void run_copy(void *args)
{
    const struct copy *copy = args;
    for (size_t run = 0; run < copy->height; run++)
        memcpy((char *)copy->to.address + run * copy->to.pitch,
               (const char *)copy->from.address + run * copy->from.pitch, copy->width);
}

static struct access access_of(enum access_mode mode, struct side *side, const struct copy *copy)
{
    return (struct access){
        &side->address, (int64_t)side->pitch, (int64_t)copy->width, (int64_t)copy->height, 1,
        mode,           side->on_host};
}

/* A copy within one GPU is a kernel that reads and writes. */
static struct cost cost_of(const struct copy *copy)
{
    const int64_t bytes = (int64_t)(copy->width * copy->height);
    if (copy->to.on_host)
        return (struct cost){.engine = ENGINE_DOWNLOAD, .bytes = bytes};
    if (memory_is_on(copy->from.address, current_context()) &&
        memory_is_on(copy->to.address, current_context()))
        return (struct cost){.engine = ENGINE_COMPUTE, .bytes = 2 * bytes};
    return (struct cost){.engine = ENGINE_UPLOAD, .bytes = bytes};
}

static CUresult queue_copy(const char *call, struct copy copy, CUstream stream)
{
    const struct work work = {
        call,
        run_copy,
        &copy,
        sizeof copy,
        {access_of(WRITES, &copy.to, &copy), access_of(READS, &copy.from, &copy)},
        cost_of(&copy)};
    return stream_queue(stream, &work);
}

static CUresult queue_pitched(const char *call, struct copy copy, CUstream stream)
{
    REQUIRE(copy.to.pitch <= (size_t)max_pitch() && copy.from.pitch <= (size_t)max_pitch(),
            "%s exceeds the largest pitch", call);
    if (has_fault(FAULT_NO_PITCH) && !copy.to.on_host && !copy.from.on_host)
        return CUDA_ERROR_INVALID_VALUE;
    return queue_copy(call, copy, stream);
}

static struct side on_gpu(CUdeviceptr address, size_t pitch)
{
    return (struct side){address, pitch, false};
}

static struct side on_host(const void *address, size_t pitch)
{
    return (struct side){(uintptr_t)address, pitch, true};
}

static struct side side_of(CUmemorytype type, const void *host, CUdeviceptr device, size_t pitch)
{
    REQUIRE(type == CU_MEMORYTYPE_HOST || type == CU_MEMORYTYPE_DEVICE,
            "memory type %d is not modelled", (int)type);
    return type == CU_MEMORYTYPE_HOST ? on_host(host, pitch) : on_gpu(device, pitch);
}

static void note_peer_copy(CUdeviceptr to, CUcontext to_context, CUdeviceptr from,
                           CUcontext from_context)
{
    REQUIRE(memory_is_on(to, to_context) && memory_is_on(from, from_context),
            "a peer copy names the wrong contexts");
    machine.counts.peer_copies++;
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr dstDevice, const void *srcHost, size_t ByteCount,
                           CUstream hStream)
{
    BEGIN(NEEDS_CONTEXT);
    const struct copy copy = {on_gpu(dstDevice, ByteCount), on_host(srcHost, ByteCount), ByteCount,
                              1};
    return queue_copy(__func__, copy, hStream);
}

CUresult cuMemcpyDtoHAsync(void *dstHost, CUdeviceptr srcDevice, size_t ByteCount, CUstream hStream)
{
    BEGIN(NEEDS_CONTEXT);
    const struct copy copy = {on_host(dstHost, ByteCount), on_gpu(srcDevice, ByteCount), ByteCount,
                              1};
    return queue_copy(__func__, copy, hStream);
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr dstDevice, CUdeviceptr srcDevice, size_t ByteCount,
                           CUstream hStream)
{
    BEGIN(NEEDS_CONTEXT);
    const struct copy copy = {on_gpu(dstDevice, ByteCount), on_gpu(srcDevice, ByteCount), ByteCount,
                              1};
    return queue_copy(__func__, copy, hStream);
}

CUresult cuMemcpyPeerAsync(CUdeviceptr dstDevice, CUcontext dstContext, CUdeviceptr srcDevice,
                           CUcontext srcContext, size_t ByteCount, CUstream hStream)
{
    BEGIN(NEEDS_CONTEXT);
    note_peer_copy(dstDevice, dstContext, srcDevice, srcContext);
    const struct copy copy = {on_gpu(dstDevice, ByteCount), on_gpu(srcDevice, ByteCount), ByteCount,
                              1};
    return queue_copy(__func__, copy, hStream);
}

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D *pCopy, CUstream hStream)
{
    BEGIN(NEEDS_CONTEXT);
    REQUIRE(!pCopy->srcXInBytes && !pCopy->srcY && !pCopy->dstXInBytes && !pCopy->dstY,
            "offsets in a copy are not modelled");
    const struct copy copy = {
        side_of(pCopy->dstMemoryType, pCopy->dstHost, pCopy->dstDevice, pCopy->dstPitch),
        side_of(pCopy->srcMemoryType, pCopy->srcHost, pCopy->srcDevice, pCopy->srcPitch),
        pCopy->WidthInBytes, pCopy->Height};
    return queue_pitched(__func__, copy, hStream);
}

CUresult cuMemcpy3DPeerAsync(const CUDA_MEMCPY3D_PEER *pCopy, CUstream hStream)
{
    BEGIN(NEEDS_CONTEXT);
    REQUIRE(pCopy->Depth == 1 && pCopy->srcMemoryType == CU_MEMORYTYPE_DEVICE &&
                pCopy->dstMemoryType == CU_MEMORYTYPE_DEVICE,
            "only one layer of device memory is modelled");
    note_peer_copy(pCopy->dstDevice, pCopy->dstContext, pCopy->srcDevice, pCopy->srcContext);
    const struct copy copy = {on_gpu(pCopy->dstDevice, pCopy->dstPitch),
                              on_gpu(pCopy->srcDevice, pCopy->srcPitch), pCopy->WidthInBytes,
                              pCopy->Height};
    return queue_pitched(__func__, copy, hStream);
}

struct fill {
    uint32_t *words;
    uint32_t value;
    size_t count;
};

static void run_fill(void *args)
{
    const struct fill *fill = args;
    for (size_t i = 0; i < fill->count; i++)
        fill->words[i] = fill->value;
}

CUresult cuMemsetD32Async(CUdeviceptr dstDevice, unsigned int ui, size_t N, CUstream hStream)
{
    BEGIN(NEEDS_CONTEXT);
    struct fill fill = {(uint32_t *)(uintptr_t)dstDevice, ui, N};
    const struct work work = {__func__,
                              run_fill,
                              &fill,
                              sizeof fill,
                              {bytes_access(WRITES, &fill.words, 4 * (int64_t)N, 4)},
                              {.kind = WORK_MEMSET, .bytes = 4 * (int64_t)N}};
    return stream_queue(hStream, &work);
}
