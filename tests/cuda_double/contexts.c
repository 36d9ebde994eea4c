/* Devices, their primary contexts, and each thread's current context. */
#include "cuda_double/machine.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { STACK_DEPTH = 8 };

static _Thread_local CUcontext stack[STACK_DEPTH];
static _Thread_local int depth;
static _Thread_local CUstreamCaptureMode capture_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

CUcontext current_context(void)
{
    return depth ? stack[depth - 1] : NULL;
}

bool capture_mode_is_relaxed(void)
{
    return capture_mode == CU_STREAM_CAPTURE_MODE_RELAXED;
}

int64_t max_pitch(void)
{
    return has_fault(FAULT_SMALL_PITCH) ? 256 : INT32_MAX;
}

static CUcontext context_of(CUdevice device)
{
    REQUIRE(device >= 0 && device < machine.gpus, "there is no GPU %d", device);
    return &machine.contexts[device];
}

CUresult cuInit(unsigned int Flags)
{
    LOCK();
    REQUIRE(Flags == 0, "cuInit takes no flags");
    if (has_fault(FAULT_STUB))
        return CUDA_ERROR_STUB_LIBRARY;
    if (machine.gpus == 0)
        return CUDA_ERROR_NO_DEVICE;
    if (!machine.initialised_by)
        machine.initialised_by = getpid();
    return machine.initialised_by == getpid() ? CUDA_SUCCESS : CUDA_ERROR_NOT_INITIALIZED;
}

CUresult cuDriverGetVersion(int *driverVersion)
{
    LOCK();
    *driverVersion = machine.version;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count)
{
    BEGIN(NEEDS_INIT);
    *count = machine.gpus;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    BEGIN(NEEDS_INIT);
    *device = context_of(ordinal)->index;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int len, CUdevice dev)
{
    BEGIN(NEEDS_INIT);
    snprintf(name, (size_t)len, "CUDA test double %d", context_of(dev)->index);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetPCIBusId(char *pciBusId, int len, CUdevice dev)
{
    BEGIN(NEEDS_INIT);
    snprintf(pciBusId, (size_t)len, "DDDD:%02X:00.0", (unsigned)context_of(dev)->index);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid(CUuuid *uuid, CUdevice dev)
{
    BEGIN(NEEDS_INIT);
    memset(uuid->bytes, 'd', sizeof uuid->bytes);
    const char *name = getenv("CUDA_DOUBLE_MACHINE");
    if (name)
        memcpy(uuid->bytes, name, strnlen(name, sizeof uuid->bytes - 1));
    uuid->bytes[sizeof uuid->bytes - 1] = (char)context_of(dev)->index;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *pi, CUdevice_attribute attrib, CUdevice dev)
{
    BEGIN(NEEDS_INIT);
    context_of(dev);
    if (attrib == CU_DEVICE_ATTRIBUTE_MAX_PITCH)
        *pi = (int)max_pitch();
    else if (attrib == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)
        *pi = has_fault(FAULT_VOLTA) ? 7 : 9;
    else if (attrib == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)
        *pi = 0;
    else
        cuda_double_violation("attribute %d is not modelled", (int)attrib);
    return CUDA_SUCCESS;
}

CUresult cuDeviceCanAccessPeer(int *canAccessPeer, CUdevice dev, CUdevice peerDev)
{
    BEGIN(NEEDS_INIT);
    *canAccessPeer = context_of(dev) != context_of(peerDev) && !has_fault(FAULT_NO_PEERS);
    return CUDA_SUCCESS;
}

CUresult cuCtxEnablePeerAccess(CUcontext peerContext, unsigned int Flags)
{
    BEGIN(NEEDS_CONTEXT);
    CUcontext context = current_context();
    REQUIRE(Flags == 0 && peerContext != context && peerContext->retains, "a bad peer context");
    note_synchronisation(__func__);
    if (has_fault(FAULT_NO_PEERS))
        return CUDA_ERROR_PEER_ACCESS_UNSUPPORTED;
    if (context->peers >> peerContext->index & 1U)
        return CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED;
    if (context->peers && has_fault(FAULT_ONE_PEER))
        return CUDA_ERROR_TOO_MANY_PEERS;
    context->peers |= 1U << peerContext->index;
    return CUDA_SUCCESS;
}

const char *context_reset(CUcontext context)
{
    streams_abandon(context);
    const bool had_memory = memory_free_all(context);
    const char *survivor = objects_destroy_all(context);
    *context = (struct CUctx_st){.index = context->index, .retains = context->retains};
    for (int i = 0; i < machine.gpus; i++)
        machine.contexts[i].peers &= ~(1U << context->index);
    return had_memory ? "allocation" : survivor;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *pctx, CUdevice dev)
{
    BEGIN(NEEDS_HEALTH);
    if (dev == 0 && has_fault(FAULT_BUSY))
        return CUDA_ERROR_DEVICE_UNAVAILABLE;
    *pctx = context_of(dev);
    (*pctx)->retains++;
    return CUDA_SUCCESS;
}

/* A real driver would clean up, but only if the program did not hold the context as well. */
CUresult cuDevicePrimaryCtxRelease(CUdevice dev)
{
    BEGIN(NEEDS_INIT);
    CUcontext context = context_of(dev);
    REQUIRE(context->retains > 0, "GPU %d was released more often than retained", dev);
    if (--context->retains == 0) {
        const char *leak = context_reset(context);
        REQUIRE(!leak || machine.crashed, "GPU %d was released with a leaked %s", dev, leak);
    }
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxReset(CUdevice dev)
{
    BEGIN(NEEDS_INIT);
    context_reset(context_of(dev));
    return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext ctx)
{
    BEGIN(NEEDS_INIT);
    REQUIRE(ctx && ctx->retains, "a context that is not retained was made current");
    REQUIRE(depth < STACK_DEPTH, "contexts are pushed and never popped");
    stack[depth++] = ctx;
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *pctx)
{
    BEGIN(NEEDS_INIT);
    REQUIRE(depth > 0, "there is no context to pop");
    *pctx = stack[--depth];
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext ctx)
{
    depth -= depth > 0;
    return ctx ? cuCtxPushCurrent(ctx) : CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *pctx)
{
    BEGIN(NEEDS_INIT);
    *pctx = current_context();
    return CUDA_SUCCESS;
}

CUresult cuCtxGetStreamPriorityRange(int *leastPriority, int *greatestPriority)
{
    BEGIN(NEEDS_CONTEXT);
    *leastPriority = 0;
    *greatestPriority = -5;
    return CUDA_SUCCESS;
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode)
{
    const CUstreamCaptureMode before = capture_mode;
    capture_mode = *mode;
    *mode = before;
    return CUDA_SUCCESS;
}
