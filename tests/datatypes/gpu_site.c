#include "gpu_site.h"

#include <dlfcn.h>

struct cuda_driver cu;
CUstream gpu_stream, gpu_copy_stream;

static void *driver;
static sluice_packer *packer;
static sluice_ticket tickets[64];
static int ticket_count;

static char *allocate(int64_t bytes)
{
    CUdeviceptr address = 0;
    assert_cuda(cu.MemAlloc(&address, (size_t)bytes));
    return device_pointer(address);
}

static void release(char *memory)
{
    assert_cuda(cu.StreamSynchronize(gpu_stream));
    assert_cuda(cu.MemFree(device_address(memory)));
}

static void upload(char *memory, const char *host, int64_t bytes)
{
    assert_cuda(cu.MemcpyHtoDAsync(device_address(memory), host, (size_t)bytes, gpu_copy_stream));
    assert_cuda(cu.StreamSynchronize(gpu_copy_stream));
}

static void download(char *host, const char *memory, int64_t bytes)
{
    while (ticket_count)
        assert_ok(sluice_packer_wait(packer, tickets[--ticket_count]));
    assert_cuda(cu.MemcpyDtoHAsync(host, device_address(memory), (size_t)bytes, gpu_copy_stream));
    assert_cuda(cu.StreamSynchronize(gpu_copy_stream));
}

static sluice_status pack(sluice_items from, int64_t first, int64_t bytes, void *packed)
{
    return sluice_packer_pack(packer, from, first, bytes, packed, gpu_stream,
                              &tickets[ticket_count++]);
}

static sluice_status unpack(sluice_items to, int64_t first, int64_t bytes, const void *packed)
{
    return sluice_packer_unpack(packer, to, first, bytes, packed, gpu_stream,
                                &tickets[ticket_count++]);
}

const struct site gpu_site = {allocate, release, upload, download, pack, unpack};

static void *driver_call(const char *name)
{
    const PFN_cuGetProcAddress_v12000 look_up = dlsym(driver, "cuGetProcAddress_v2");
    void *function = NULL;
    CUdriverProcAddressQueryResult found;
    if (look_up)
        look_up(name, &function, DRIVER_ABI, CU_GET_PROC_ADDRESS_LEGACY_STREAM, &found);
    return function;
}

bool gpu_site_open(void)
{
    driver = dlopen("libcuda.so.1", RTLD_NOW);
    if (!driver)
        return false;
#define FILL_SLOT(name, since) cu.name = driver_call("cu" #name);
    DRIVER_CALLS(FILL_SLOT)
    CUdevice device = 0;
    CUcontext context = NULL;
    if (!cu.Init || cu.Init(0) || cu.DeviceGet(&device, 0))
        return false;
    assert_cuda(cu.DevicePrimaryCtxRetain(&context, device));
    assert_cuda(cu.CtxPushCurrent(context));
    assert_cuda(cu.StreamCreateWithPriority(&gpu_stream, CU_STREAM_NON_BLOCKING, 0));
    assert_cuda(cu.StreamCreateWithPriority(&gpu_copy_stream, CU_STREAM_NON_BLOCKING, 0));
    assert_ok(sluice_packer_create(0, &packer));
    return true;
}

void *double_control(const char *name)
{
    return dlsym(driver, name);
}
