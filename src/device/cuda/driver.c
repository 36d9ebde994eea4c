#include "device/cuda/driver.h"

#include "base/number.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#define DRIVER_ENTRY(name, since) {"cu" #name, offsetof(struct cuda_driver, name)},

static const struct entry {
    const char *name;
    size_t offset;
} entries[] = {DRIVER_CALLS(DRIVER_ENTRY)};

sluice_status fail_gpu_memory(const char *doing)
{
    return sluice_fail(SLUICE_EDEVICE,
                       "%s failed: the GPU is out of memory; free some, or leave CUDA more with a "
                       "smaller setting gpu-memory",
                       doing);
}

sluice_status driver_check(const struct cuda_driver *cu, CUresult result, const char *doing)
{
    if (result == CUDA_SUCCESS)
        return SLUICE_OK;
    if (result == CUDA_ERROR_OUT_OF_MEMORY)
        return fail_gpu_memory(doing);
    const char *text = NULL;
    if (cu->GetErrorString(result, &text) != CUDA_SUCCESS || !text)
        text = "unknown error";
    return sluice_fail(SLUICE_EDEVICE, "%s failed: %s (CUDA error %d)", doing, text, (int)result);
}

static sluice_status fail_stub(void)
{
    return sluice_fail(SLUICE_EDEVICE,
                       "libcuda.so.1 is the toolkit's stub, not a driver; if a driver is "
                       "installed, take the stubs folder out of LD_LIBRARY_PATH");
}

static sluice_status fail_no_device(void)
{
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    if (visible)
        return sluice_fail(SLUICE_EDEVICE,
                           "the NVIDIA driver shows no GPU (CUDA_VISIBLE_DEVICES is '%s')",
                           visible);
    return sluice_fail(SLUICE_EDEVICE, "the NVIDIA driver finds no GPU");
}

/* The library's bare exports keep their oldest signatures, so all go through this one lookup. */
static sluice_status resolve(void *library, struct cuda_driver *out)
{
    PFN_cuGetProcAddress_v12000 lookup = dlsym(library, DRIVER_LOOKUP);
    if (!lookup)
        return sluice_fail(SLUICE_EDEVICE,
                           "the NVIDIA driver is too old: Sluice needs 525 (CUDA 12) or later");
    for (int i = 0; i < COUNT_OF(entries); i++) {
        void *function = NULL;
        CUdriverProcAddressQueryResult found = CU_GET_PROC_ADDRESS_SUCCESS;
        const CUresult result = lookup(entries[i].name, &function, DRIVER_ABI,
                                       CU_GET_PROC_ADDRESS_LEGACY_STREAM, &found);
        if (result == CUDA_ERROR_STUB_LIBRARY)
            return fail_stub();
        if (result != CUDA_SUCCESS || found != CU_GET_PROC_ADDRESS_SUCCESS || !function)
            return sluice_fail(SLUICE_EDEVICE,
                               "the NVIDIA driver lacks CUDA 12's %s (CUDA error %d): Sluice "
                               "needs driver 525 or later",
                               entries[i].name, (int)result);
        memcpy((char *)out + entries[i].offset, &function, sizeof function);
    }
    return SLUICE_OK;
}

static bool is_forked;

static void note_fork(void)
{
    is_forked = true;
}

static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, note_fork);
}

void driver_watch_forks(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
}

bool driver_is_forked(void)
{
    return is_forked;
}

static sluice_status initialise(struct cuda_driver *cu)
{
    const CUresult result = cu->Init(0);
    if (result == CUDA_ERROR_STUB_LIBRARY)
        return fail_stub();
    if (result == CUDA_ERROR_NO_DEVICE)
        return fail_no_device();
    if (driver_check(cu, result, "starting the NVIDIA driver"))
        return SLUICE_EDEVICE;
    driver_watch_forks();
    return driver_check(cu, cu->DriverGetVersion(&cu->version), "asking the driver's version");
}

sluice_status driver_load(struct cuda_driver *out)
{
    if (is_forked)
        return sluice_fail(SLUICE_EDEVICE,
                           "this process was forked from one that had started CUDA");
    void *library = dlopen(DRIVER_LIBRARY, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return sluice_fail(SLUICE_EDEVICE, "the NVIDIA driver is not installed (%s)", dlerror());
    const sluice_status status = resolve(library, out);
    return status ? status : initialise(out);
}
