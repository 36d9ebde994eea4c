/* A program's own kernels on one GPU. */
#include "device/cuda/gpu.h"

#include "base/status.h"
#include "device/cuda/image.h"

#include <stdlib.h>

struct device_module {
    CUmodule handle;
    CUfunction kernels[];
};

/* Fetching a function is what loads it, so all are fetched now and none amid the work. */
static sluice_status load_kernels(const struct gpu *gpu, const struct device_image *image,
                                  struct device_module *module)
{
    CUmodule handle = NULL;
    CUresult result = image_try(&gpu->cu, image->cubins, image->ptx, &handle);
    if (!result)
        module->handle = handle;
    for (int k = 0; !result && k < image->count; k++) {
        result = gpu->cu.ModuleGetFunction(&module->kernels[k], handle, image->names[k]);
        if (result == CUDA_ERROR_NOT_FOUND)
            return sluice_fail(SLUICE_EINVAL,
                               "the image has no kernel named '%s'; is it extern \"C\"?",
                               image->names[k]);
    }
    return gpu_check(gpu, result, "loading the image");
}

sluice_status gpu_load(struct device *device, const struct device_image *image,
                       struct device_module **out)
{
    const struct gpu *gpu = gpu_of(device);
    struct device_module *module =
        calloc(1, sizeof *module + (size_t)image->count * sizeof(CUfunction));
    if (!module)
        return fail_memory("a module");

    CUstreamCaptureMode saved;
    sluice_status status = gpu_push(gpu, &saved);
    if (!status) {
        status = load_kernels(gpu, image, module);
        gpu_pop(gpu, saved);
    }
    if (status)
        gpu_unload(device, module);
    else
        *out = module;
    return status;
}

void gpu_unload(struct device *device, struct device_module *module)
{
    const struct gpu *gpu = gpu_of(device);
    CUstreamCaptureMode saved;
    if (module->handle && gpu_is_alive(gpu) && !gpu_push(gpu, &saved)) {
        gpu->cu.ModuleUnload(module->handle);
        gpu_pop(gpu, saved);
    }
    free(module);
}

static CUresult try_launch(const struct gpu *gpu, int lane, const struct device_launch *launch)
{
    void *arguments[] = {(void *)launch->argument};
    return gpu->cu.LaunchKernel(launch->module->kernels[launch->kernel], (unsigned)launch->blocks,
                                1, 1, (unsigned)launch->threads, 1, 1, 0, gpu->lanes[lane].stream,
                                arguments, NULL);
}

/* A launch may need memory for its threads' stacks. One that is refused has done nothing. */
sluice_status gpu_launch(struct device *device, int lane, const struct device_launch *launch)
{
    struct gpu *gpu = gpu_of(device);
    CUresult result = try_launch(gpu, lane, launch);
    if (result == CUDA_ERROR_OUT_OF_MEMORY) {
        if (workspace_shrink(gpu))
            return SLUICE_EDEVICE;
        result = try_launch(gpu, lane, launch);
    }
    return gpu_check(gpu, result, "the launch");
}
