/* Finding the driver's calls by name and version, and the texts of its errors. */
#include "cuda_double/machine.h"

#include "base/number.h"
#include "gpu/test_calls.h"

#include <string.h>

/* The conditional makes the compiler check our definition against the signature of that version. */
#define ENTRY(name, since) {"cu" #name, since, true ? cu##name : (PFN_cu##name##_v##since)0},

static const struct entry {
    const char *name;
    int since;
    void *function;
} entries[] = {DRIVER_CALLS(ENTRY) TEST_CALLS(ENTRY)};

CUresult cuGetProcAddress(const char *symbol, void **pfn, int cudaVersion, cuuint64_t flags,
                          CUdriverProcAddressQueryResult *symbolStatus)
{
    LOCK();
    REQUIRE(flags == CU_GET_PROC_ADDRESS_LEGACY_STREAM, "a lookup leaves stream 0's meaning open");
    if (cudaVersion > machine.version)
        return CUDA_ERROR_INVALID_VALUE;
    REQUIRE(cudaVersion <= DRIVER_ABI, "signatures differ at version %d", cudaVersion);

    *pfn = NULL;
    *symbolStatus = CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
    for (int i = 0; i < COUNT_OF(entries); i++) {
        if (strcmp(entries[i].name, symbol) == 0 && entries[i].since <= cudaVersion) {
            *pfn = entries[i].function;
            *symbolStatus = CU_GET_PROC_ADDRESS_SUCCESS;
        }
    }
    return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult error, const char **pStr)
{
    static const struct {
        CUresult error;
        const char *text;
    } texts[] = {{CUDA_ERROR_INVALID_VALUE, "invalid argument"},
                 {CUDA_ERROR_OUT_OF_MEMORY, "out of memory"},
                 {CUDA_ERROR_NOT_INITIALIZED, "not initialised"},
                 {CUDA_ERROR_DEVICE_UNAVAILABLE, "the device is busy or unavailable"},
                 {CUDA_ERROR_UNSUPPORTED_PTX_VERSION, "unsupported PTX"},
                 {CUDA_ERROR_ILLEGAL_ADDRESS, "an illegal memory access"}};
    *pStr = NULL;
    for (int i = 0; i < COUNT_OF(texts); i++)
        if (texts[i].error == error)
            *pStr = texts[i].text;
    return *pStr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

/* The real library exports these bare names too, with the signatures of long ago. */
#define OLD_EXPORT(name)                                                                           \
    void old_##name(void) __asm__(#name);                                                          \
    void old_##name(void)                                                                          \
    {                                                                                              \
        cuda_double_violation("the bare export " #name " has an old signature");                   \
    }

OLD_EXPORT(cuGetProcAddress)
OLD_EXPORT(cuMemGetInfo)
OLD_EXPORT(cuMemAlloc)
OLD_EXPORT(cuMemFree)
OLD_EXPORT(cuMemcpyHtoDAsync)
OLD_EXPORT(cuMemcpyDtoHAsync)
OLD_EXPORT(cuMemcpy2DAsync)
