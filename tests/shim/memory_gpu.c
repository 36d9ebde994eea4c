/* It uses the driver as a program would, and nothing of Sluice. */
#include "shim/memory.h"

#include "cuda_double/control.h"
#include "device/cuda/driver.h"
#include "support/test.h"

#include <dlfcn.h>
#include <stdio.h>

enum { SKIP = 77 };

#define assert_cuda(call) assert_int_equal(call, CUDA_SUCCESS)

const bool memory_is_gpu = true;

static void *driver;
static struct cuda_driver cu;
static CUcontext context;
static _Thread_local CUstream stream;

static void *driver_call(const char *name)
{
    PFN_cuGetProcAddress_v12000 lookup = dlsym(driver, "cuGetProcAddress_v2");
    void *function = NULL;
    CUdriverProcAddressQueryResult found;
    if (lookup)
        lookup(name, &function, DRIVER_ABI, CU_GET_PROC_ADDRESS_LEGACY_STREAM, &found);
    return function;
}

void memory_open(void)
{
    driver = dlopen("libcuda.so.1", RTLD_NOW);
    CUdevice device = 0;
#define FILL_SLOT(name, since) cu.name = driver ? driver_call("cu" #name) : NULL;
    DRIVER_CALLS(FILL_SLOT)
    if (cu.Init && !cu.Init(0) && !cu.DeviceGet(&device, 0) &&
        !cu.DevicePrimaryCtxRetain(&context, device))
        return;
    puts("There is no GPU.");
    exit(getenv("SLUICE_TEST_REQUIRE_GPU") ? EXIT_FAILURE : SKIP);
}

static void enter(void)
{
    assert_cuda(cu.CtxPushCurrent(context));
    if (!stream)
        assert_cuda(cu.StreamCreateWithPriority(&stream, CU_STREAM_NON_BLOCKING, 0));
}

static void leave(void)
{
    CUcontext left = NULL;
    assert_cuda(cu.CtxPopCurrent(&left));
}

void *memory_create(const void *content, size_t bytes)
{
    CUdeviceptr address = 0;
    enter();
    assert_cuda(cu.MemAlloc(&address, bytes));
    leave();
    memory_write(device_pointer(address), content, bytes);
    return device_pointer(address);
}

/* The launch that served this memory may still be serving others. */
void memory_destroy(void *memory)
{
    enter();
    assert_cuda(cu.StreamSynchronize(NULL));
    assert_cuda(cu.MemFree(device_address(memory)));
    leave();
}

void memory_read(void *content, const void *memory, size_t bytes)
{
    enter();
    assert_cuda(cu.MemcpyDtoHAsync(content, device_address(memory), bytes, stream));
    assert_cuda(cu.StreamSynchronize(stream));
    leave();
}

void memory_write(void *memory, const void *content, size_t bytes)
{
    enter();
    assert_cuda(cu.MemcpyHtoDAsync(device_address(memory), content, bytes, stream));
    assert_cuda(cu.StreamSynchronize(stream));
    leave();
}

void memory_fill_later(int *memory, int value, size_t count)
{
    enter();
    assert_cuda(cu.MemsetD32Async(device_address(memory), (unsigned)value, count, NULL));
    leave();
}

bool memory_is_on_gpu(const void *address)
{
    unsigned type = 0;
    CUpointer_attribute asked = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
    void *answer = &type;
    assert_cuda(cu.PointerGetAttributes(1, &asked, &answer, device_address(address)));
    return type == CU_MEMORYTYPE_DEVICE;
}

struct gpu_activity memory_activity(void)
{
    struct cuda_double_counts (*const count)(void) = dlsym(driver, "cuda_double_counts");
    const struct cuda_double_counts counts = count ? count() : (struct cuda_double_counts){0};
    return (struct gpu_activity){counts.launches, counts.synchronisations};
}
