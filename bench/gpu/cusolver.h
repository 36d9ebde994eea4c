/* What a call of cuSOLVER needs beside its matrix, made before the clock starts. */
#ifndef BENCH_GPU_CUSOLVER_H
#define BENCH_GPU_CUSOLVER_H

#include "gpu/nvidia.h"

struct cusolver {
    CUstream stream;
    cusolverDnHandle_t handle;
    cusolverDnParams_t parameters;
    CUdeviceptr info, device_work;
    void *host_work;
    size_t device_work_bytes, host_work_bytes;
};

/* The last arguments of each of its routines. */
#define CUSOLVER_WORK(solver)                                                                      \
    (void *)(solver)->device_work, (solver)->device_work_bytes, (solver)->host_work,               \
        (solver)->host_work_bytes, (int *)(solver)->info

/* GPU memory for a peer. If it does not fit, the program ends as unmeasured. */
CUdeviceptr device_create(size_t bytes);

void cusolver_open(struct cusolver *out);
/* Call it once, after opening. */
void cusolver_allocate_work(struct cusolver *solver, size_t device_bytes, size_t host_bytes);
void cusolver_close(struct cusolver *solver);

#endif
