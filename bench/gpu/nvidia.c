#include "gpu/nvidia.h"

#include "support/program.h"

#include <dlfcn.h>

struct nvidia nvidia;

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
    /* These are the libraries of CUDA 13 and of CUDA 12. */
    void *library = driver >= 13000 ? dlopen("libcusolver.so.12", RTLD_NOW) : NULL;
    if (!library)
        library = dlopen("libcusolver.so.11", RTLD_NOW);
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
