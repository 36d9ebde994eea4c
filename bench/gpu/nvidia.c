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
    const char *blas, *solver;
    int least_driver;
} releases[] = {
    {"libcublas.so.13", "libcusolver.so.12", 13000},
    {"libcublas.so.12", "libcusolver.so.11", 12000},
    {"/usr/local/cuda/lib64/libcublas.so.13", "/usr/local/cuda/lib64/libcusolver.so.12", 13000},
    {"/usr/local/cuda/lib64/libcublas.so.12", "/usr/local/cuda/lib64/libcusolver.so.11", 12000},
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
#define FILL_OPTIONAL_SLOT(call) nvidia.call = dlsym(library, TEXT_OF(call));

static const char *load_driver(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    if (!library)
        return dlerror();
    CUDA_CALLS(FILL_SLOT)
    return nvidia.cuInit(0) == CUDA_SUCCESS ? NULL : "the driver finds no GPU";
}

static bool load_release(const char *blas_path, const char *solver_path)
{
    void *blas = dlopen(blas_path, RTLD_NOW);
    void *library = blas ? dlopen(solver_path, RTLD_NOW) : NULL;
    if (!library)
        return false;
    SOLVER_CALLS(FILL_SLOT)
    library = blas;
    BLAS_CALLS(FILL_SLOT)
    XT_CALLS(FILL_OPTIONAL_SLOT)
    return true;
}

static const char *load_libraries(void)
{
    int driver = 0;
    NVIDIA(cuDriverGetVersion, &driver);
    for (int i = 0; i < COUNT_OF(releases); i++)
        if (driver >= releases[i].least_driver &&
            load_release(releases[i].blas, releases[i].solver))
            return NULL;
    return "no cuBLAS and cuSOLVER that suit the driver are on the library path";
}

const char *nvidia_open_driver(int gpu)
{
    const char *missing = load_driver();
    if (missing)
        return missing;
    CUdevice device = 0;
    CUcontext context = NULL;
    NVIDIA(cuDeviceGet, &device, gpu);
    NVIDIA(cuDeviceGetName, gpu_name, sizeof gpu_name, device);
    NVIDIA(cuDevicePrimaryCtxRetain, &context, device);
    NVIDIA(cuCtxSetCurrent, context);
    return NULL;
}

const char *nvidia_open(void)
{
    const char *missing = nvidia_open_driver(0);
    return missing ? missing : load_libraries();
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

/* The default budget is what is free, within a container's limit. */
bool host_can_hold(const char *what, double bytes)
{
    int64_t free_bytes = 0;
    sluice_flow *flow = cpu_flow_create();
    check(sluice_flow_count(flow, SLUICE_HOST_BUDGET_BYTES, &free_bytes));
    check(sluice_flow_destroy(flow));
    if (bytes > (double)free_bytes)
        table_note("%s is unmeasured, as it takes %.1f GB and the host has %.1f GB", what,
                   1e-9 * bytes, 1e-9 * (double)free_bytes);
    return bytes <= (double)free_bytes;
}

int64_t scaled_budget(int gibibytes, int64_t n, int64_t full_n)
{
    return (int64_t)ceil(1024.0 * gibibytes * pow((double)n / (double)full_n, 2)) << 20;
}

double oversized_bytes(int64_t n, int64_t full_n, int64_t *budget)
{
    enum { TYPICAL_GPU_GIB = 80 };
    size_t unused = 0;
    size_t total = 0;
    NVIDIA(cuMemGetInfo, &unused, &total);
    *budget = n == full_n ? 0 : scaled_budget(TYPICAL_GPU_GIB, n, full_n);
    return 1.05 * (*budget ? (double)*budget : (double)total);
}

void nvidia_check(int result, const char *call)
{
    if (result)
        die("%s failed with error %d", call, result);
}
