#include "gpu/rig.h"

#include "device/cuda/image.h"
#include "device/gpus.h"
#include "gpu/user_kernels.h"

#include <dlfcn.h>
#include <stdio.h>

enum { SKIP = 77, DELAY_CYCLES = 40 * 1000 * 1000 };

struct rig rig;

static void *driver_symbol(const char *name)
{
    return dlsym(dlopen("libcuda.so.1", RTLD_NOW), name);
}

static void *driver_call(const char *name)
{
    PFN_cuGetProcAddress_v12000 lookup = driver_symbol("cuGetProcAddress_v2");
    void *function = NULL;
    CUdriverProcAddressQueryResult found;
    assert_cuda(lookup(name, &function, DRIVER_ABI, CU_GET_PROC_ADDRESS_LEGACY_STREAM, &found));
    assert_non_null(function);
    return function;
}

void rig_enter(const struct rig_gpu *gpu)
{
    assert_cuda(rig.cu.CtxPushCurrent(gpu->context));
}

void rig_leave(void)
{
    CUcontext context = NULL;
    assert_cuda(rig.cu.CtxPopCurrent(&context));
}

static void open_gpu(int index, struct rig_gpu *gpu)
{
    static const char *const names[] = {[AXPY] = "axpy", [MIX] = "mix", [DAWDLE] = "dawdle"};
    assert_cuda(rig.cu.DeviceGet(&gpu->handle, index));
    assert_cuda(rig.cu.DevicePrimaryCtxRetain(&gpu->context, gpu->handle));
    rig_enter(gpu);
    assert_cuda(rig.cu.StreamCreateWithPriority(&gpu->stream, CU_STREAM_NON_BLOCKING, 0));
    assert_ok(image_load(&rig.cu, user_kernels_cubins, user_kernels_ptx, &gpu->module));
    for (int k = 0; k < USER_KERNEL_COUNT; k++)
        assert_cuda(rig.cu.ModuleGetFunction(&gpu->kernels[k], gpu->module, names[k]));
    rig_leave();
}

/* A GPU that is in use has a fact that starts "GPU 3:". */
static void open_gpus(void)
{
    assert_ok(driver_load(&rig.cu));
#define FILL_SLOT(name, since) rig.name = driver_call("cu" #name);
    TEST_CALLS(FILL_SLOT)
    const char *topic = NULL;
    const char *text = NULL;
    for (int i = 0; (text = sluice_flow_fact(rig.flow, i, &topic)); i++) {
        char *end = NULL;
        const long index = strncmp(text, "GPU ", 4) == 0 ? strtol(text + 4, &end, 10) : 0;
        if (strcmp(topic, "gpu") == 0 && end && *end == ':')
            open_gpu((int)index, &rig.gpus[rig.gpu_count++]);
    }
    assert_int_equal(rig.gpu_count, sluice_flow_gpus(rig.flow));
}

static _Noreturn void give_up(void)
{
    const char *required = getenv("SLUICE_TEST_REQUIRE_GPU");
    const char *topic = NULL;
    const char *text = NULL;
    for (int i = 0; (text = sluice_flow_fact(rig.flow, i, &topic)); i++)
        if (strcmp(topic, "gpu") == 0)
            printf("No GPU is usable: %s\n", text);
    sluice_flow_destroy(rig.flow);
    exit(required && strcmp(required, "1") == 0 ? EXIT_FAILURE : SKIP);
}

int rig_visible_gpus(void)
{
    struct facts facts = {0};
    struct gpu_survey survey;
    gpus_survey(&facts, &survey);
    facts_free(&facts);
    return survey.count ? survey.count : 1;
}

void rig_open(const char *const settings[])
{
    /* Outside a test cmocka would end in silence, and a rank that went on would hang the others. */
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    assert_ok(sluice_flow_join(settings, &rig.flow));
    if (sluice_flow_gpus(rig.flow) == 0)
        give_up();
    open_gpus();
    rig_steady_state(true);
}

int rig_close(int failures)
{
    rig_steady_state(false);
    assert_ok(sluice_flow_destroy(rig.flow));
    for (const struct rig_gpu *gpu = rig.gpus; gpu < rig.gpus + rig.gpu_count; gpu++) {
        rig_enter(gpu);
        assert_cuda(rig.cu.ModuleUnload(gpu->module));
        assert_cuda(rig.cu.StreamDestroy(gpu->stream));
        rig_leave();
        assert_cuda(rig.cu.DevicePrimaryCtxRelease(gpu->handle));
    }
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}

sluice_status rig_launch(enum user_kernel kernel, unsigned blocks, unsigned threads, void *stream,
                         void *args)
{
    CUcontext context = NULL;
    rig.CtxGetCurrent(&context);
    for (const struct rig_gpu *gpu = rig.gpus; gpu < rig.gpus + rig.gpu_count; gpu++)
        if (gpu->context == context)
            return driver_check(&rig.cu,
                                rig.cu.LaunchKernel(gpu->kernels[kernel], blocks, 1, 1, threads, 1,
                                                    1, 0, stream, &args, NULL),
                                "a launch");
    return sluice_fail(SLUICE_EKERNEL, "no primary context of the flow's GPUs is current");
}

void rig_delay(CUstream stream)
{
    assert_ok(rig_launch(DAWDLE, 1, 1, stream, &(struct dawdle_args){DELAY_CYCLES}));
}

bool rig_is_double(void)
{
    return driver_symbol("cuda_double_steady_state");
}

void rig_steady_state(bool on)
{
    void (*set)(bool) = driver_symbol("cuda_double_steady_state");
    if (set)
        set(on);
}

void rig_starve(int64_t launches)
{
    void (*starve)(int64_t, int64_t) = driver_symbol("cuda_double_starve");
    if (starve)
        starve(0, launches);
}

int64_t rig_count(sluice_counter counter)
{
    int64_t value = 0;
    assert_ok(sluice_flow_count(rig.flow, counter, &value));
    return value;
}
