#include "managed_cuda.h"

#include <cuda.h>
#include <stdbool.h>
#include <string.h>

static int ints[MANAGED_INTS];
static int answers;

int *managed_ints(void)
{
    return ints;
}

int managed_answers(void)
{
    return answers;
}

static CUresult describe(unsigned count, const CUpointer_attribute asked[], void *out[],
                         CUdeviceptr address)
{
    const bool is_managed = address - (uintptr_t)ints < sizeof ints;
    for (unsigned i = 0; i < count; i++)
        *(unsigned *)out[i] = is_managed && asked[i] == CU_POINTER_ATTRIBUTE_IS_MANAGED;
    answers += is_managed;
    return CUDA_SUCCESS;
}

CUresult cuGetProcAddress(const char *symbol, void **pfn, int cudaVersion, cuuint64_t flags,
                          CUdriverProcAddressQueryResult *symbolStatus)
{
    (void)cudaVersion, (void)flags;
    *pfn = strcmp(symbol, "cuPointerGetAttributes") == 0 ? (void *)describe : NULL;
    *symbolStatus = *pfn ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
    return CUDA_SUCCESS;
}
