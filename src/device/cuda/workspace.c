/*
 * The lanes' workspace, which is also what a GPU gives up when others have taken the headroom.
 *
 * The libraries load a kernel when a call first needs it. If that finds no memory, they may have
 * overwritten a part of their output, so the call cannot be repeated. Room is therefore made before
 * each call of a new shape.
 */
#include "device/cuda/gpu.h"

#include <string.h>

/* cuBLAS asks for 32 MiB on Hopper. */
#define BLAS_WORKSPACE_MOST (32 * MIB)
#define BLAS_WORKSPACE_LEAST (16 * KIB)

/* A quarter of the usual size still lets cuSOLVER factor the panels. */
enum { SHRINKAGE = 4 };

/* With few bits set, few new shapes pass for known ones. */
enum { SHAPES_MOST = SHAPE_BITS / 64 };

static sluice_status hand_out(struct gpu *gpu)
{
    const int64_t part = gpu->workspace.part_bytes;
    int64_t for_blas = round_down(min64(part / 2, BLAS_WORKSPACE_MOST), DEVICE_ALIGNMENT);
    if (for_blas < BLAS_WORKSPACE_LEAST)
        for_blas = 0; /* routines might fail with so little, so cuBLAS keeps its own */

    struct factor_state *states = device_pointer(gpu->memory);
    CUdeviceptr next = gpu->workspace.memory;
    cublasStatus_t result = CUBLAS_STATUS_SUCCESS;
    for (int l = LANE_URGENT; l < LANE_COUNT; l++, next += (CUdeviceptr)part) {
        struct gpu_lane *lane = &gpu->lanes[l];
        lane->state = &states[l];
        lane->scratch = device_pointer(next + (CUdeviceptr)for_blas);
        lane->scratch_bytes = part - for_blas;
        if (for_blas && !result)
            result = gpu->cublas.set_workspace(lane->blas, device_pointer(next), (size_t)for_blas);
    }
    return cublas_check(&gpu->cublas, result, "giving cuBLAS its workspace");
}

static void forget_shapes(struct workspace *workspace)
{
    memset(workspace->shapes, 0, sizeof workspace->shapes);
    workspace->shape_count = 0;
}

/* Every operation can do without, slowly. */
sluice_status workspace_open(struct gpu *gpu, int64_t part_bytes)
{
    struct workspace *workspace = &gpu->workspace;
    CUdeviceptr memory = 0;
    CUresult result = CUDA_ERROR_OUT_OF_MEMORY;
    for (; part_bytes > 0; part_bytes = round_down(part_bytes / 2, DEVICE_ALIGNMENT)) {
        result = gpu->cu.MemAlloc(&memory, (size_t)(COMPUTE_LANES * part_bytes));
        if (result != CUDA_ERROR_OUT_OF_MEMORY)
            break;
    }
    workspace->memory = result ? 0 : memory;
    workspace->part_bytes = result ? 0 : part_bytes;
    workspace->has_shrunk = false;
    forget_shapes(workspace); /* the size of the scratch chooses kernels too */

    const sluice_status status = hand_out(gpu);
    return status || result == CUDA_ERROR_OUT_OF_MEMORY
               ? status
               : gpu_check(gpu, result, "allocating memory");
}

/* Setting the stream is how cuBLAS is made to forget a workspace. */
void workspace_close(struct gpu *gpu)
{
    if (!gpu->workspace.memory)
        return;
    gpu->cu.MemFree(gpu->workspace.memory);
    gpu->workspace.memory = 0;
    for (int l = LANE_URGENT; l < LANE_COUNT; l++)
        gpu->cublas.set_stream(gpu->lanes[l].blas, gpu->lanes[l].stream);
}

sluice_status workspace_shrink(struct gpu *gpu)
{
    if (gpu->workspace.has_shrunk) {
        atomic_store(&gpu->device.is_cramped, true);
        return SLUICE_OK;
    }
    if (lanes_drain(gpu))
        return SLUICE_EDEVICE;
    workspace_close(gpu);
    const sluice_status status =
        workspace_open(gpu, round_down(gpu->workspace.part_bytes / SHRINKAGE, DEVICE_ALIGNMENT));
    gpu->workspace.has_shrunk = true;
    return status;
}

static bool is_cramped(const struct gpu *gpu, size_t *free_bytes)
{
    size_t total = 0;
    return gpu->cu.MemGetInfo(free_bytes, &total) == CUDA_SUCCESS &&
           (int64_t)*free_bytes < gpu->workspace.least_free;
}

static bool is_known(const struct workspace *workspace, uint64_t shape)
{
    return workspace->shapes[shape % SHAPE_BITS / 64] >> shape % 64 & 1;
}

static void remember(struct workspace *workspace, uint64_t shape)
{
    if (workspace->shape_count == SHAPES_MOST)
        forget_shapes(workspace);
    workspace->shapes[shape % SHAPE_BITS / 64] |= UINT64_C(1) << shape % 64;
    workspace->shape_count++;
}

sluice_status workspace_before_call(struct gpu *gpu, uint64_t shape)
{
    size_t free_bytes = 0;
    if (is_known(&gpu->workspace, shape) || !is_cramped(gpu, &free_bytes))
        return SLUICE_OK;
    return workspace_shrink(gpu);
}

/* The libraries report a kernel that found no memory as one that could not run. */
sluice_status workspace_after_call(struct gpu *gpu, uint64_t shape, sluice_status status)
{
    size_t free_bytes = 0;
    if (status == SLUICE_EDEVICE && is_cramped(gpu, &free_bytes))
        return sluice_fail(status, "%s; others have left only %s of GPU %d's memory free",
                           sluice_error_message(), size_text((int64_t)free_bytes).text, gpu->index);
    if (!status && !is_known(&gpu->workspace, shape))
        remember(&gpu->workspace, shape);
    return status;
}
