/* What the lanes that compute need: our kernels, and the libraries' handles. */
#include "device/cuda/gpu.h"

#include "device/cuda/image.h"

extern const char own_kernels_cubins[], own_kernels_ptx[];

#define KERNEL_NAME(number, name) #name,
static const char *const kernel_names[] = {OWN_KERNELS(KERNEL_NAME)};

/* Fetching a function is what loads it, and that may wait for the whole device. */
static sluice_status load_kernels(struct gpu *gpu)
{
    if (image_load(&gpu->cu, own_kernels_cubins, own_kernels_ptx, &gpu->module))
        return SLUICE_EDEVICE;
    CUresult result = CUDA_SUCCESS;
    for (int k = 0; !result && k < OWN_KERNEL_COUNT; k++)
        result = gpu->cu.ModuleGetFunction(&gpu->kernels[k], gpu->module, kernel_names[k]);
    return gpu_check(gpu, result, "loading Sluice's kernels");
}

static sluice_status map_verdicts(struct gpu *gpu)
{
    void *memory = NULL;
    CUdeviceptr mapped = 0;
    const sluice_status status =
        gpu_pinned_alloc(&gpu->device, sizeof(int32_t[LANE_COUNT][LANE_DEPTH]), &memory);
    if (status)
        return status;
    gpu->verdicts = memory;
    const CUresult result = gpu->cu.MemHostGetDevicePointer(&mapped, memory, 0);
    gpu->verdicts_on_device = device_pointer(mapped);
    return gpu_check(gpu, result, "mapping host memory");
}

static sluice_status open_blas(const struct cublas_library *cublas, struct gpu_lane *lane)
{
    cublasHandle_t handle = NULL;
    cublasStatus_t result = cublas->create(&handle);
    if (!result) {
        lane->blas = handle;
        result = cublas->set_stream(handle, lane->stream);
    }
    if (!result) /* full precision, on tensor cores where they give it */
        result = cublas->set_math_mode(handle, CUBLAS_DEFAULT_MATH);
    return cublas_check(cublas, result, "starting cuBLAS");
}

static sluice_status open_solver(const struct cusolver_library *cusolver, struct gpu_lane *lane)
{
    cusolverDnHandle_t handle = NULL;
    cusolverStatus_t result = cusolver->create(&handle);
    if (!result) {
        lane->solver = handle;
        result = cusolver->set_stream(handle, lane->stream);
    }
    if (!result)
        result = cusolver->create_params(&lane->solver_params);
    return cusolver_check(result, "starting cuSOLVER");
}

void compute_give_up_solver(struct gpu *gpu, struct facts *facts)
{
    gpu->has_solver = false;
    facts_add(facts, FACT_WARNING, "GPU %d factors diagonal tiles slowly, without cuSOLVER: %s",
              gpu->index, sluice_error_message());
}

static void open_solvers(struct gpu *gpu, struct facts *facts)
{
    sluice_status status = cusolver_load(&gpu->cublas, &gpu->cusolver);
    for (int l = LANE_URGENT; !status && l < LANE_COUNT; l++)
        status = open_solver(&gpu->cusolver, &gpu->lanes[l]);
    gpu->has_solver = true;
    if (status)
        compute_give_up_solver(gpu, facts);
}

sluice_status compute_open(struct gpu *gpu, struct facts *facts)
{
    sluice_status status = load_kernels(gpu);
    if (!status)
        status = map_verdicts(gpu);
    if (!status)
        status = cublas_load_for(&gpu->cu, gpu->index, &gpu->cublas);
    for (int l = LANE_URGENT; !status && l < LANE_COUNT; l++)
        status = open_blas(&gpu->cublas, &gpu->lanes[l]);
    if (!status)
        open_solvers(gpu, facts);
    return status;
}

void compute_close(struct gpu *gpu)
{
    for (int l = LANE_URGENT; l < LANE_COUNT; l++) {
        const struct gpu_lane *lane = &gpu->lanes[l];
        if (lane->solver)
            gpu->cusolver.destroy(lane->solver);
        if (lane->blas)
            gpu->cublas.destroy(lane->blas);
    }
    gpu_pinned_free(&gpu->device, gpu->verdicts);
    if (gpu->module)
        gpu->cu.ModuleUnload(gpu->module);
}

void compute_free_host_memory(struct gpu *gpu)
{
    for (int l = LANE_URGENT; l < LANE_COUNT; l++) {
        struct gpu_lane *lane = &gpu->lanes[l];
        if (lane->solver_params)
            gpu->cusolver.destroy_params(lane->solver_params);
        for (int slot = 0; slot < LANE_DEPTH; slot++)
            host_scratch_free(&lane->host_scratch[slot]);
    }
}
