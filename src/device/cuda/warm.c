/* The first call of each library routine, made on zeros before any real work. */
#include "device/cuda/gpu.h"

enum { ORDER = 32, MATRIX_BYTES = ORDER * ORDER * 16 };

/* The layout of a temporary allocation. */
struct playground {
    char a[MATRIX_BYTES], c[MATRIX_BYTES], vector[ORDER * 16];
    int info;
};

static cublasStatus_t warm_gemm(const struct gpu *gpu, cublasHandle_t handle, sluice_type type,
                                struct playground *on, cublasMath_t mode)
{
    const union cuda_scalar one = cuda_scalar(type, 1);
    const cublasOperation_t adjoint = cuda_types[type].adjoint;
    const cublasOperation_t forms[][2] = {
        {CUBLAS_OP_N, CUBLAS_OP_N}, {CUBLAS_OP_N, adjoint}, {adjoint, CUBLAS_OP_N}};
    cublasStatus_t result = gpu->cublas.set_math_mode(handle, mode);
    for (size_t i = 0; !result && i < sizeof forms / sizeof forms[0]; i++)
        result =
            gpu->cublas.routines[type].gemm(handle, forms[i][0], forms[i][1], ORDER, ORDER, ORDER,
                                            &one, on->a, ORDER, on->a, ORDER, &one, on->c, ORDER);
    return result;
}

static sluice_status warm_blas(const struct gpu *gpu, cublasHandle_t handle, sluice_type type,
                               struct playground *on)
{
    const struct blas_routines *blas = &gpu->cublas.routines[type];
    const union cuda_scalar one = cuda_scalar(type, 1);
    const cublasFillMode_t lower = CUBLAS_FILL_MODE_LOWER;
    cublasStatus_t result = CUBLAS_STATUS_SUCCESS;
    if (cuda_types[type].is_single)
        result = warm_gemm(gpu, handle, type, on, CUBLAS_TF32_TENSOR_OP_MATH);
    if (!result)
        result = warm_gemm(gpu, handle, type, on, CUBLAS_DEFAULT_MATH);
    if (!result)
        result = blas->hemm(handle, CUBLAS_SIDE_LEFT, lower, ORDER, ORDER, &one, on->a, ORDER,
                            on->a, ORDER, &one, on->c, ORDER);
    if (!result)
        result = blas->herk(handle, lower, CUBLAS_OP_N, ORDER, ORDER, &one, on->a, ORDER, &one,
                            on->c, ORDER);
    if (!result && blas->syrk != blas->herk)
        result = blas->syrk(handle, lower, CUBLAS_OP_N, ORDER, ORDER, &one, on->a, ORDER, &one,
                            on->c, ORDER);
    if (!result)
        result = blas->trmm(handle, CUBLAS_SIDE_LEFT, lower, CUBLAS_OP_N, CUBLAS_DIAG_UNIT, ORDER,
                            ORDER, &one, on->a, ORDER, on->c, ORDER, on->c, ORDER);
    if (!result)
        result = blas->trsm(handle, CUBLAS_SIDE_RIGHT, lower, cuda_types[type].adjoint,
                            CUBLAS_DIAG_NON_UNIT, ORDER, ORDER, &one, on->a, ORDER, on->c, ORDER);
    return cublas_check(&gpu->cublas, result, "the first use of cuBLAS");
}

static sluice_status clear(const struct gpu *gpu, int lane, struct playground *on)
{
    const CUresult result = gpu->cu.MemsetD32Async(
        device_address(on), 0, sizeof *on / sizeof(int32_t), gpu->lanes[lane].stream);
    return gpu_check(gpu, result, "clearing memory");
}

/* It waits for the lane, since the workspaces must outlive the work. */
static sluice_status warm_solver(struct gpu *gpu, int lane, struct solver_call call)
{
    CUdeviceptr workspace = 0;
    if (solver_measure(gpu, lane, &call) ||
        gpu_check(gpu, gpu->cu.MemAlloc(&workspace, call.device_bytes + 1), "allocating memory"))
        return SLUICE_EDEVICE;
    const sluice_status status = solver_queue(gpu, lane, 0, call, device_pointer(workspace));
    const sluice_status drained = lanes_drain(gpu);
    gpu->cu.MemFree(workspace);
    return drained ? drained : status;
}

typedef sluice_status warm_fn(struct gpu *gpu, int lane, sluice_type type, struct playground *on);

static sluice_status warm_cublas(struct gpu *gpu, int lane, sluice_type type, struct playground *on)
{
    const sluice_status status = clear(gpu, lane, on);
    return status ? status : warm_blas(gpu, gpu->lanes[lane].blas, type, on);
}

static sluice_status warm_cusolver(struct gpu *gpu, int lane, sluice_type type,
                                   struct playground *on)
{
    struct solver_call call = {
        .A = {.data = on->c, .rows = ORDER, .cols = ORDER, .ld = ORDER, .type = type},
        .vector = on->vector,
        .info = &on->info};
    sluice_status status = SLUICE_OK;
    for (; !status && call.routine < SOLVER_ROUTINE_COUNT; call.routine++) {
        status = clear(gpu, lane, on);
        if (!status)
            status = warm_solver(gpu, lane, call);
    }
    return status;
}

static sluice_status warm_lane(struct gpu *gpu, warm_fn *warm, int lane, sluice_type type,
                               struct playground *on)
{
    const sluice_status status = warm(gpu, lane, type, on);
    const sluice_status drained = lanes_drain(gpu);
    return drained ? drained : status;
}

/* Code is loaded once for the whole context, so one type is enough to start the other handles. */
static sluice_status warm_library(struct gpu *gpu, warm_fn *warm, struct playground *on)
{
    sluice_status status = SLUICE_OK;
    for (sluice_type type = SLUICE_F32; !status && type <= SLUICE_C128; type++)
        status = warm_lane(gpu, warm, LANE_URGENT, type, on);
    for (int lane = LANE_URGENT + 1; !status && lane < LANE_COUNT; lane++)
        status = warm_lane(gpu, warm, lane, SLUICE_F64, on);
    return status;
}

sluice_status compute_warm(struct gpu *gpu, struct facts *facts)
{
    CUdeviceptr memory = 0;
    if (gpu_check(gpu, gpu->cu.MemAlloc(&memory, sizeof(struct playground)), "allocating memory"))
        return SLUICE_EDEVICE;
    sluice_status status = warm_library(gpu, warm_cublas, device_pointer(memory));
    if (!status && gpu->has_solver && warm_library(gpu, warm_cusolver, device_pointer(memory))) {
        status = lanes_drain(gpu); /* it fails only if the GPU itself has */
        if (!status)
            compute_give_up_solver(gpu, facts);
    }
    gpu->cu.MemFree(memory);
    return status;
}
