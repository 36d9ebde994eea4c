/* The CUDA driver, loaded at run time. */
#ifndef SLUICE_DEVICE_CUDA_DRIVER_H
#define SLUICE_DEVICE_CUDA_DRIVER_H

#include <cudaTypedefs.h>
#include <sluice/status.h>
#include <stdbool.h>

#define DRIVER_LIBRARY "libcuda.so.1"
#define DRIVER_LOOKUP "cuGetProcAddress_v2"

/* We always ask for this version's signatures, whatever the headers and the driver offer. */
enum { DRIVER_ABI = 12000 };

/* Each call, and the version that gave it the signature that it has at DRIVER_ABI. */
#define DRIVER_CALLS(X)                                                                            \
    X(Init, 2000)                                                                                  \
    X(DriverGetVersion, 2020)                                                                      \
    X(GetErrorString, 6000)                                                                        \
    X(DeviceGetCount, 2000)                                                                        \
    X(DeviceGet, 2000)                                                                             \
    X(DeviceGetName, 2000)                                                                         \
    X(DeviceGetUuid, 11040)                                                                        \
    X(DeviceGetPCIBusId, 4010)                                                                     \
    X(DeviceGetAttribute, 2000)                                                                    \
    X(DeviceCanAccessPeer, 4000)                                                                   \
    X(DevicePrimaryCtxRetain, 7000)                                                                \
    X(DevicePrimaryCtxRelease, 11000)                                                              \
    X(CtxPushCurrent, 4000)                                                                        \
    X(CtxPopCurrent, 4000)                                                                         \
    X(CtxEnablePeerAccess, 4000)                                                                   \
    X(CtxGetStreamPriorityRange, 5050)                                                             \
    X(ThreadExchangeStreamCaptureMode, 10010)                                                      \
    X(MemGetInfo, 3020)                                                                            \
    X(MemAlloc, 3020)                                                                              \
    X(MemFree, 3020)                                                                               \
    X(MemHostAlloc, 2020)                                                                          \
    X(MemFreeHost, 2000)                                                                           \
    X(MemHostRegister, 6050)                                                                       \
    X(MemHostUnregister, 4000)                                                                     \
    X(MemHostGetDevicePointer, 3020)                                                               \
    X(PointerGetAttributes, 7000)                                                                  \
    X(MemcpyHtoDAsync, 3020)                                                                       \
    X(MemcpyDtoHAsync, 3020)                                                                       \
    X(MemcpyDtoDAsync, 3020)                                                                       \
    X(MemcpyPeerAsync, 4000)                                                                       \
    X(Memcpy2DAsync, 3020)                                                                         \
    X(Memcpy3DPeerAsync, 4000)                                                                     \
    X(MemsetD32Async, 3020)                                                                        \
    X(StreamCreateWithPriority, 5050)                                                              \
    X(StreamWaitEvent, 3020)                                                                       \
    X(StreamSynchronize, 2000)                                                                     \
    X(StreamDestroy, 4000)                                                                         \
    X(EventCreate, 2000)                                                                           \
    X(EventRecord, 2000)                                                                           \
    X(EventQuery, 2000)                                                                            \
    X(EventDestroy, 4000)                                                                          \
    X(ModuleLoadData, 2000)                                                                        \
    X(ModuleGetFunction, 2000)                                                                     \
    X(ModuleUnload, 2000)                                                                          \
    X(LaunchKernel, 4000)

struct cuda_driver {
    int version; /* such as 12040 for CUDA 12.4 */
#define DRIVER_SLOT(name, since) PFN_cu##name##_v##since name;
    DRIVER_CALLS(DRIVER_SLOT)
#undef DRIVER_SLOT
};

/* Load and initialise the driver. It stays loaded, since it may not survive being unloaded. */
sluice_status driver_load(struct cuda_driver *out);

/* Say that CUDA has started. A child forked from then on must not call it, and can ask. */
void driver_watch_forks(void);
bool driver_is_forked(void);

/* Turn a result into a status, with a message such as "`doing` failed: invalid argument". */
sluice_status driver_check(const struct cuda_driver *cu, CUresult result, const char *doing);

/* For a call of the driver or of a library that found no memory. */
sluice_status fail_gpu_memory(const char *doing);

/* The driver takes device addresses as integers. */
static inline CUdeviceptr device_address(const void *pointer)
{
    return (CUdeviceptr)(uintptr_t)pointer;
}

static inline void *device_pointer(CUdeviceptr address)
{
    return (void *)(uintptr_t)address;
}

#endif
