/* Contexts, streams and events. */
#include "device/cuda/gpu.h"

sluice_status gpu_check(const struct gpu *gpu, CUresult result, const char *doing)
{
    return binding_check(gpu_binding(gpu), result, doing);
}

sluice_status gpu_push(const struct gpu *gpu, CUstreamCaptureMode *saved)
{
    if (!driver_is_forked()) {
        if (binding_push(gpu_binding(gpu), saved))
            return SLUICE_EDEVICE;
        if (gpu_is_alive(gpu))
            return SLUICE_OK;
        gpu_pop(gpu, *saved);
    }
    sluice_fail(SLUICE_EDEVICE, "GPU %d was reset, has had a fault, or is the parent process's",
                gpu->index);
    return SLUICE_EDEVICE;
}

void gpu_pop(const struct gpu *gpu, CUstreamCaptureMode saved)
{
    binding_pop(gpu_binding(gpu), saved);
}

/* It comes at every poll, so it does not ask whether the GPU is alive. */
sluice_status gpu_enter(struct device *device)
{
    return binding_push(gpu_binding(gpu_of(device)), &gpu_of(device)->mode_before_enter);
}

void gpu_leave(struct device *device)
{
    gpu_pop(gpu_of(device), gpu_of(device)->mode_before_enter);
}

sluice_status lanes_open(struct gpu *gpu)
{
    int lowest = 0;
    int highest = 0;
    CUresult result = gpu->cu.CtxGetStreamPriorityRange(&lowest, &highest);
    for (int l = 0; !result && l < LANE_COUNT; l++) {
        struct gpu_lane *lane = &gpu->lanes[l];
        /* The driver does some copies with kernels, which must not wait behind a long gemm. */
        const int priority = l <= LANE_URGENT ? highest : lowest;
        result = gpu->cu.StreamCreateWithPriority(&lane->stream, CU_STREAM_NON_BLOCKING, priority);
        for (int slot = 0; !result && slot < LANE_DEPTH; slot++)
            result = gpu->cu.EventCreate(&lane->marks[slot], CU_EVENT_DISABLE_TIMING);
    }
    return gpu_check(gpu, result, "creating streams");
}

sluice_status lanes_drain(struct gpu *gpu)
{
    CUresult result = CUDA_SUCCESS;
    for (int l = 0; !result && l < LANE_COUNT; l++)
        if (gpu->lanes[l].stream)
            result = gpu->cu.StreamSynchronize(gpu->lanes[l].stream);
    return gpu_check(gpu, result, "queued work");
}

void lanes_close(struct gpu *gpu)
{
    for (int l = 0; l < LANE_COUNT; l++) {
        for (int slot = 0; slot < LANE_DEPTH; slot++)
            if (gpu->lanes[l].marks[slot])
                gpu->cu.EventDestroy(gpu->lanes[l].marks[slot]);
        if (gpu->lanes[l].stream)
            gpu->cu.StreamDestroy(gpu->lanes[l].stream);
    }
}

void *gpu_stream(struct device *device, int lane)
{
    return gpu_of(device)->lanes[lane].stream;
}

sluice_status gpu_mark(struct device *device, int lane, int slot)
{
    struct gpu *gpu = gpu_of(device);
    gpu->lanes[lane].host_scratch[slot].is_marked = true;
    const struct gpu_lane *in = &gpu->lanes[lane];
    return gpu_check(gpu, gpu->cu.EventRecord(in->marks[slot], in->stream), "queued work");
}

sluice_status gpu_passed(struct device *device, int lane, int slot, bool *passed)
{
    const struct gpu *gpu = gpu_of(device);
    const CUresult result = gpu->cu.EventQuery(gpu->lanes[lane].marks[slot]);
    *passed = result == CUDA_SUCCESS;
    return result == CUDA_ERROR_NOT_READY ? SLUICE_OK : gpu_check(gpu, result, "queued work");
}

static sluice_status wait_on_all_lanes(const struct gpu *gpu, CUevent event)
{
    CUstreamCaptureMode saved;
    if (gpu_push(gpu, &saved))
        return SLUICE_EDEVICE;
    CUresult result = CUDA_SUCCESS;
    for (int l = 0; !result && l < LANE_COUNT; l++)
        result = gpu->cu.StreamWaitEvent(gpu->lanes[l].stream, event, CU_EVENT_WAIT_DEFAULT);
    gpu_pop(gpu, saved);
    return gpu_check(gpu, result, "waiting for the caller's stream");
}

/* An event is recorded in its stream's context, but any GPU may wait for it. */
sluice_status gpu_follow(struct device *device, struct device *owner, void *stream)
{
    const struct gpu *source = gpu_of(owner);
    CUstreamCaptureMode saved;
    if (gpu_push(source, &saved))
        return SLUICE_EDEVICE;

    CUevent event = NULL;
    CUresult result = source->cu.EventCreate(&event, CU_EVENT_DISABLE_TIMING);
    if (!result)
        result = source->cu.EventRecord(event, stream);
    sluice_status status = gpu_check(source, result, "marking the caller's stream");
    if (!status)
        status = wait_on_all_lanes(gpu_of(device), event);
    if (event)
        source->cu.EventDestroy(event); /* the waits keep what it captured */
    gpu_pop(source, saved);
    return status;
}
