/* A program's own kernels: loaded on each GPU of the flow, and launched from its CUDA bodies. */
#include "flow/state.h"

#include <inttypes.h>
#include <sluice/module.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_THREADS = 1024 };

struct sluice_module {
    sluice_flow *flow;
    sluice_module *next;
    struct device_module *loaded[MAX_GPUS];
    int count;
    char *names[];
};

static void module_free(sluice_module *module)
{
    if (!module)
        return;
    struct device *const *devices = module->flow->hardware.devices;
    for (int gpu = 0; gpu < MAX_GPUS && module->loaded[gpu]; gpu++)
        devices[gpu]->ops->unload(devices[gpu], module->loaded[gpu]);
    for (int k = 0; k < module->count; k++)
        free(module->names[k]);
    free(module);
}

void modules_free(sluice_flow *flow)
{
    while (flow->modules) {
        sluice_module *module = flow->modules;
        flow->modules = module->next;
        module_free(module);
    }
}

/* A failure may leave a half-built module. */
static sluice_status load_here(sluice_flow *flow, struct device_image image, sluice_module **out)
{
    if (!image.names || !image.names[0])
        return sluice_fail(SLUICE_EINVAL, "the list of names is empty");
    if (flow->hardware.gpu_count && !image.cubins && !image.ptx)
        return sluice_fail(SLUICE_EINVAL, "the cubins and the PTX are both NULL");
    while (image.names[image.count])
        image.count++;

    sluice_module *module = *out = calloc(1, sizeof *module + (size_t)image.count * sizeof(char *));
    if (!module)
        return fail_memory("a module");
    module->flow = flow;
    for (; module->count < image.count; module->count++) {
        module->names[module->count] = strdup(image.names[module->count]);
        if (!module->names[module->count])
            return fail_memory("a module");
    }

    sluice_status status = SLUICE_OK;
    for (int gpu = 0; !status && gpu < flow->hardware.gpu_count; gpu++) {
        struct device *device = flow->hardware.devices[gpu];
        status = device->ops->load(device, &image, &module->loaded[gpu]);
    }
    return status;
}

sluice_status sluice_module_load(sluice_flow *flow, const void *cubins, const char *ptx,
                                 const char *const names[], sluice_module **out)
{
    *out = NULL;
    sluice_status status = sluice_wait(flow); /* since loading may stall a GPU */
    if (status)
        return status;

    sluice_module *module = NULL;
    status = load_here(flow, (struct device_image){cubins, ptx, names, 0}, &module);
    if (status)
        sluice_fail(status, "sluice_module_load: %s", sluice_error_message());
    status = flow_agree(flow, status);
    if (status || !module) {
        module_free(module);
        return status;
    }
    module->next = flow->modules;
    *out = flow->modules = module;
    return SLUICE_OK;
}

/* NULL if the device is another flow's. */
static const struct device_module *loaded_on(const sluice_module *module,
                                             const struct device *device)
{
    const struct hardware *hardware = &module->flow->hardware;
    for (int gpu = 0; gpu < hardware->gpu_count; gpu++)
        if (hardware->devices[gpu] == device)
            return module->loaded[gpu];
    return NULL;
}

static sluice_status launch(const struct device_slot *slot, const sluice_module *module, int kernel,
                            int64_t blocks, int threads, const void *argument)
{
    if (!slot)
        return sluice_fail(SLUICE_EINVAL, "only a CUDA body may launch, and this is a CPU body");
    const struct device_module *loaded = loaded_on(module, slot->device);
    if (!loaded)
        return sluice_fail(SLUICE_EINVAL, "the module belongs to another flow");
    if (blocks < 0 || blocks > INT32_MAX)
        return sluice_fail(SLUICE_EINVAL, "a launch has 0 to %d blocks, not %" PRId64, INT32_MAX,
                           blocks);
    if (threads < 1 || threads > MOST_THREADS)
        return sluice_fail(SLUICE_EINVAL, "a block has 1 to %d threads, not %d", MOST_THREADS,
                           threads);
    if (!argument)
        return sluice_fail(SLUICE_EINVAL, "the argument is NULL");
    const struct device_launch request = {loaded, kernel, (int)blocks, threads, argument};
    return blocks ? slot->device->ops->launch(slot->device, slot->lane, &request) : SLUICE_OK;
}

sluice_status sluice_task_launch(sluice_task *task, const sluice_module *module, int kernel,
                                 int64_t blocks, int threads, const void *argument)
{
    if (!module)
        return sluice_fail(SLUICE_EINVAL, "sluice_task_launch: the module is NULL");
    if (kernel < 0 || kernel >= module->count)
        return sluice_fail(SLUICE_EINVAL,
                           "sluice_task_launch: the module has the kernels 0 to %d, not %d",
                           module->count - 1, kernel);
    const sluice_status status = launch(task_slot(task), module, kernel, blocks, threads, argument);
    return status ? sluice_fail(status, "sluice_task_launch of %s: %s", module->names[kernel],
                                sluice_error_message())
                  : SLUICE_OK;
}
