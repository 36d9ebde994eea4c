#include "managed.h"

#include <sluice/packer.h>

#ifdef SLUICE_HAVE_CUDA
#include <cudaTypedefs.h>
#include <dlfcn.h>
#include <pthread.h>

enum { DRIVER_ABI = 12000 };

static PFN_cuPointerGetAttributes_v7000 query;

/* sluice_gpu_of() has found the same call in the same driver. */
static void find_query(void)
{
    PFN_cuGetProcAddress_v12000 lookup =
        dlsym(dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD), "cuGetProcAddress_v2");
    CUdriverProcAddressQueryResult found;
    lookup("cuPointerGetAttributes", (void **)&query, DRIVER_ABI, CU_GET_PROC_ADDRESS_LEGACY_STREAM,
           &found);
}

static bool is_managed(const void *address)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_query);
    CUpointer_attribute asked = CU_POINTER_ATTRIBUTE_IS_MANAGED;
    unsigned answer = 0;
    return !query(1, &asked, (void *[]){&answer}, (uintptr_t)address) && answer;
}
#else
#define is_managed(address) false
#endif

bool cpu_reaches(const void *address)
{
    return sluice_gpu_of(address) < 0 || is_managed(address);
}
