#include "gpu/nvidia.h"

#include "support/program.h"

#include <dlfcn.h>

struct nvidia nvidia;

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

const char *nvidia_load(void)
{
    const char *missing = load_driver();
    return missing ? missing : load_solver();
}

void nvidia_check(int result, const char *call)
{
    if (result)
        die("%s failed with error %d", call, result);
}
