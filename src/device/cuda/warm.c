/* The first call of each library routine, made on zeros before any real work. */
#include "device/cuda/gpu.h"

#include "base/status.h"

#include <stdlib.h>

enum { ORDER = 32, MATRIX_BYTES = ORDER * ORDER * 16 };

/* The layout of a temporary allocation. */
struct playground {
    char a[MATRIX_BYTES], c[MATRIX_BYTES];
    char solver_workspace[256 * 1024];
    int info;
};

static sluice_status warm_blas(const struct gpu *gpu, const struct gpu_lane *lane, int type,
                               struct playground *on)
{
    const struct blas_routines *blas = &gpu->cublas.routines[type];
    const struct cuda_type *is = &cuda_types[type];
    cublasStatus_t result =
        blas->gemm(lane->blas, CUBLAS_OP_N, is->adjoint, ORDER, ORDER, ORDER, is->minus_one, on->a,
                   ORDER, on->a, ORDER, is->one, on->c, ORDER);
    if (!result)
        result = blas->herk(lane->blas, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N, ORDER, ORDER,
                            is->minus_one, on->a, ORDER, is->one, on->c, ORDER);
    if (!result)
        result =
            blas->trsm(lane->blas, CUBLAS_SIDE_RIGHT, CUBLAS_FILL_MODE_LOWER, is->adjoint,
                       CUBLAS_DIAG_NON_UNIT, ORDER, ORDER, is->one, on->a, ORDER, on->c, ORDER);
    return cublas_check(&gpu->cublas, result, "the first use of cuBLAS");
}

/* It waits for the lane, since the host workspace must outlive the work. */
static sluice_status warm_solver(struct gpu *gpu, const struct gpu_lane *lane, int type,
                                 struct playground *on)
{
    const cudaDataType data_type = cuda_types[type].data_type;
    size_t device_bytes = 0;
    size_t host_bytes = 0;
    cusolverStatus_t result =
        gpu->cusolver.potrf_sizes(lane->solver, lane->solver_params, CUBLAS_FILL_MODE_LOWER, ORDER,
                                  data_type, on->c, ORDER, data_type, &device_bytes, &host_bytes);
    void *host = malloc(host_bytes + 1);
    if (!host)
        return fail_memory("cuSOLVER's workspace");
    if (!result && device_bytes <= sizeof on->solver_workspace)
        result = gpu->cusolver.potrf(
            lane->solver, lane->solver_params, CUBLAS_FILL_MODE_LOWER, ORDER, data_type, on->c,
            ORDER, data_type, on->solver_workspace, device_bytes, host, host_bytes, &on->info);
    const sluice_status drained = lanes_drain(gpu);
    free(host);
    return drained ? drained : cusolver_check(result, "the first use of cuSOLVER");
}

static sluice_status warm_lane(struct gpu *gpu, const struct gpu_lane *lane, struct playground *on)
{
    const CUresult result = gpu->cu.MemsetD32Async(
        device_address(on), 0, 2 * MATRIX_BYTES / sizeof(int32_t), lane->stream);
    sluice_status status = gpu_check(gpu, result, "clearing memory");
    for (int type = SLUICE_F32; !status && type <= SLUICE_C128; type++) {
        status = warm_blas(gpu, lane, type, on);
        if (!status && gpu->has_solver)
            status = warm_solver(gpu, lane, type, on);
    }
    const sluice_status drained = lanes_drain(gpu);
    return drained ? drained : status;
}

sluice_status compute_warm(struct gpu *gpu)
{
    CUdeviceptr memory = 0;
    if (gpu_check(gpu, gpu->cu.MemAlloc(&memory, sizeof(struct playground)), "allocating memory"))
        return SLUICE_EDEVICE;
    sluice_status status = SLUICE_OK;
    for (int l = LANE_URGENT; !status && l < LANE_COUNT; l++)
        status = warm_lane(gpu, &gpu->lanes[l], device_pointer(memory));
    gpu->cu.MemFree(memory);
    return status;
}
