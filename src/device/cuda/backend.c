/* Finding, opening and closing GPUs. */
#include "device/cuda/gpu.h"
#include "device/cuda/search.h"

#include "base/number.h"
#include "base/settings.h"
#include "base/status.h"
#include "device/cuda/fuser.h"
#include "device/seat.h"

#include <stdlib.h>
#include <string.h>

#define LAYOUT_PAGE_BYTES (128 * KIB)

/* With these set, cuBLAS may round differently, whatever mode we ask for. */
static void note_precision_variables(struct facts *facts)
{
    static const char *const names[] = {"CUBLAS_EMULATE_DOUBLE_PRECISION",
                                        "CUBLAS_EMULATE_SINGLE_PRECISION", "NVIDIA_TF32_OVERRIDE"};
    for (int i = 0; i < COUNT_OF(names); i++) {
        const char *value = getenv(names[i]);
        if (value)
            facts_add(facts, "cuda", "%s=%s may change how cuBLAS rounds", names[i], value);
    }
}

static sluice_status list_uuids(const struct cuda_driver *cu, struct facts *facts,
                                struct gpu_survey *out)
{
    int count = 0;
    CUresult result = cu->DeviceGetCount(&count);
    if (!result && count == 0)
        result = CUDA_ERROR_NO_DEVICE;
    if (count > MAX_GPUS)
        facts_add(facts, FACT_WARNING,
                  "a rank sees only the first %d of the %d GPUs; give each rank its own with "
                  "CUDA_VISIBLE_DEVICES",
                  MAX_GPUS, count);
    for (; !result && out->count < min64(count, MAX_GPUS); out->count++) {
        CUdevice handle = 0;
        CUuuid uuid = {0};
        result = cu->DeviceGet(&handle, out->count);
        if (!result)
            result = cu->DeviceGetUuid(&uuid, handle);
        memcpy(out->uuids[out->count], uuid.bytes, sizeof uuid.bytes);
    }
    return driver_check(cu, result, "listing the GPUs");
}

sluice_status backend_survey(struct facts *facts, struct gpu_survey *out)
{
    struct cuda_driver cu;
    struct cublas_library cublas;
    if (driver_load(&cu) || list_uuids(&cu, facts, out))
        return SLUICE_EDEVICE;
    for (int gpu = 0; cublas_load_for(&cu, gpu, &cublas); gpu++)
        if (gpu + 1 == out->count)
            return SLUICE_EDEVICE;
    facts_add(facts, "cuda", "driver for CUDA %d.%d, cuBLAS %d, built with CUDA %d.%d",
              cu.version / 1000, cu.version % 1000 / 10, cublas.release, CUDA_VERSION / 1000,
              CUDA_VERSION % 1000 / 10);
    facts_add(facts, "cuda", "cuBLAS is %s", library_path(cublas.handle));
    note_precision_variables(facts);
    return SLUICE_OK;
}

static void release_resources(struct gpu *gpu)
{
    CUstreamCaptureMode saved;
    if (gpu_push(gpu, &saved))
        return;
    lanes_drain(gpu);
    fuser_close(gpu->fuser);
    compute_close(gpu);
    lanes_close(gpu);
    memory_close(gpu);
    gpu_pop(gpu, saved);
}

/* It ignores errors, and keeps the message of the failure that may have led here. */
static void gpu_close(struct device *device)
{
    struct gpu *gpu = gpu_of(device);
    char message[MESSAGE_CAPACITY];
    snprintf(message, sizeof message, "%s", sluice_error_message());
    if (gpu->context && !driver_is_forked()) {
        release_resources(gpu);
        gpu->cu.DevicePrimaryCtxRelease(gpu->handle);
    }
    fuser_free(gpu->fuser);
    compute_free_host_memory(gpu);
    seat_leave(device->seat);
    free(gpu);
    sluice_fail(SLUICE_OK, "%s", message);
}

static const struct device_ops gpu_ops = {.enter = gpu_enter,
                                          .leave = gpu_leave,
                                          .copy = gpu_copy,
                                          .pack = gpu_pack,
                                          .launch = gpu_launch,
                                          .stream = gpu_stream,
                                          .mark = gpu_mark,
                                          .passed = gpu_passed,
                                          .reaches = gpu_reaches,
                                          .follow = gpu_follow,
                                          .classify = gpu_classify,
                                          .pinned_alloc = gpu_pinned_alloc,
                                          .pinned_free = gpu_pinned_free,
                                          .pin = gpu_pin,
                                          .unpin = gpu_unpin,
                                          .load = gpu_load,
                                          .unload = gpu_unload,
                                          .rest = gpu_rest,
                                          .wake = gpu_wake,
                                          .close = gpu_close};

/* The primary context is the one in which the program's own CUDA code works. */
static sluice_status retain_context(struct gpu *gpu)
{
    CUcontext context = NULL;
    CUresult result = gpu->cu.DeviceGet(&gpu->handle, gpu->index);
    if (!result)
        result =
            gpu->cu.DeviceGetAttribute(&gpu->max_pitch, CU_DEVICE_ATTRIBUTE_MAX_PITCH, gpu->handle);
    if (!result)
        result = gpu->cu.DevicePrimaryCtxRetain(&context, gpu->handle);
    if (!result)
        gpu->context = context;
    return driver_check(&gpu->cu, result, "creating its context");
}

static sluice_status acquire_resources(struct gpu *gpu, struct facts *facts)
{
    sluice_status status = gpu_enter(&gpu->device);
    if (status)
        return status;
    status = lanes_open(gpu);
    if (!status)
        status = compute_open(gpu, facts);
    if (!status)
        status = fuser_open(gpu_binding(gpu), LAYOUT_PAGE_BYTES, &gpu->fuser);
    if (!status)
        status = compute_warm(gpu, facts);
    gpu_leave(&gpu->device);
    return status;
}

static void describe(const struct gpu *gpu, int sharers, struct facts *facts)
{
    char name[128] = "";
    char sharing[64] = "";
    gpu->cu.DeviceGetName(name, sizeof name, gpu->handle);
    if (sharers > 1)
        snprintf(sharing, sizeof sharing, ", shared by %d ranks", sharers);
    facts_add(facts, "gpu", "GPU %d: %s, %s for tiles and %s of workspace%s", gpu->index, name,
              size_text(gpu->device.arena_bytes).text, size_text(gpu->device.workspace_bytes).text,
              sharing);
}

sluice_status backend_open(int index, struct facts *facts, struct device **out)
{
    struct gpu *gpu = calloc(1, sizeof *gpu);
    if (!gpu)
        return fail_memory("a GPU's state");
    gpu->device.ops = &gpu_ops;
    gpu->index = index;

    sluice_status status = driver_load(&gpu->cu);
    if (!status)
        status = retain_context(gpu);
    if (!status)
        status = acquire_resources(gpu, facts);
    if (status) {
        gpu_close(&gpu->device);
        return status;
    }
    *out = &gpu->device;
    return SLUICE_OK;
}

sluice_status backend_free_bytes(struct device *device, int64_t *out)
{
    const struct gpu *gpu = gpu_of(device);
    size_t free_bytes = 0;
    size_t total = 0;
    if (gpu_enter(device))
        return SLUICE_EDEVICE;
    const CUresult result = gpu->cu.MemGetInfo(&free_bytes, &total);
    gpu_leave(device);
    *out = (int64_t)free_bytes;
    return gpu_check(gpu, result, "asking for the free memory");
}

sluice_status backend_identify(struct device *device, struct gpu_identity *out)
{
    const struct gpu *gpu = gpu_of(device);
    size_t free_bytes = 0;
    size_t total = 0;
    CUuuid uuid = {0};
    *out = (struct gpu_identity){.index = gpu->index};
    if (gpu_enter(device))
        return SLUICE_EDEVICE;
    CUresult result = gpu->cu.MemGetInfo(&free_bytes, &total);
    if (!result)
        result = gpu->cu.DeviceGetUuid(&uuid, gpu->handle);
    if (!result)
        result = gpu->cu.DeviceGetName(out->name, sizeof out->name, gpu->handle);
    if (gpu->cu.DeviceGetPCIBusId(out->bus_id, sizeof out->bus_id, gpu->handle))
        out->bus_id[0] = '\0';
    gpu_leave(device);
    memcpy(out->uuid, uuid.bytes, sizeof out->uuid);
    out->bytes = (int64_t)total;
    return gpu_check(gpu, result, "asking what it is");
}

sluice_status backend_claim(struct device *device, const struct gpu_claim *claim,
                            struct facts *facts)
{
    struct gpu *gpu = gpu_of(device);
    if (gpu_enter(device))
        return SLUICE_EDEVICE;
    const sluice_status status = memory_open(gpu, claim, facts);
    gpu_leave(device);
    if (!status)
        describe(gpu, claim->sharers, facts);
    return status;
}
