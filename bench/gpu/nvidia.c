#include "gpu/nvidia.h"

#include "support/ours.h"
#include "support/table.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

struct nvidia nvidia;
static char gpu_name[128];

/* In the order in which Sluice tries them, so that both sides get the same one. */
static const struct {
    const char *path;
    int least_driver;
} solvers[] = {
    {"libcusolver.so.12", 13000},
    {"libcusolver.so.11", 12000},
    {"/usr/local/cuda/lib64/libcusolver.so.12", 13000},
    {"/usr/local/cuda/lib64/libcusolver.so.11", 12000},
};

static void *find(void *library, const char *symbol)
{
    void *address = dlsym(library, symbol);
    if (!address)
        die("%s", dlerror());
    return address;
}

#define TEXT_OF(symbol) #symbol
#define FILL_SLOT(call) nvidia.call = find(library, TEXT_OF(call));

static const char *load_driver(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    if (!library)
        return dlerror();
    DRIVER_CALLS(FILL_SLOT)
    return nvidia.cuInit(0) == CUDA_SUCCESS ? NULL : "the driver finds no GPU";
}

static const char *load_solver(void)
{
    int driver = 0;
    NVIDIA(cuDriverGetVersion, &driver);
    void *library = NULL;
    for (int i = 0; !library && i < COUNT_OF(solvers); i++)
        if (driver >= solvers[i].least_driver)
            library = dlopen(solvers[i].path, RTLD_NOW);
    if (!library)
        return "no cuSOLVER that suits the driver is on the library path";
    SOLVER_CALLS(FILL_SLOT)
    return NULL;
}

const char *nvidia_open(void)
{
    const char *missing = load_driver();
    if (missing)
        return missing;
    CUdevice device = 0;
    CUcontext context = NULL;
    NVIDIA(cuDeviceGet, &device, 0);
    NVIDIA(cuDeviceGetName, gpu_name, sizeof gpu_name, device);
    NVIDIA(cuDevicePrimaryCtxRetain, &context, device);
    NVIDIA(cuCtxSetCurrent, context);
    return load_solver();
}

bool note_gpu(const char *benchmark)
{
    const bool is_real = !strcasestr(gpu_name, "double");
    table_note("%s: on %s%s", benchmark, gpu_name,
               is_real ? "" : ", so these figures are not from a GPU");
    return is_real;
}

sluice_flow *gpu_flow_create(int64_t budget)
{
    char setting[48];
    snprintf(setting, sizeof setting, "gpu-memory=%" PRId64, budget);
    sluice_flow *flow = NULL;
    check(
        sluice_flow_create((const char *const[]){"gpus=1", budget ? setting : NULL, NULL}, &flow));
    if (sluice_flow_gpus(flow) != 1)
        die("Sluice cannot use the GPU; `sluice info` says why");
    return flow;
}

double *pinned_create(int64_t count)
{
    void *array = NULL;
    NVIDIA(cuMemHostAlloc, &array, (size_t)count * sizeof(double), CU_MEMHOSTALLOC_PORTABLE);
    return array;
}

int64_t scaled_budget(int gibibytes, int64_t n, int64_t full_n)
{
    return (int64_t)ceil(1024.0 * gibibytes * pow((double)n / (double)full_n, 2)) << 20;
}

void nvidia_check(int result, const char *call)
{
    if (result)
        die("%s failed with error %d", call, result);
}
