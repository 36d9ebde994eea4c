#include "kernels/cuda/blas.h"

#include "base/number.h"
#include "device/cuda/gpu.h"
#include "flow/services.h"

#include <inttypes.h>

sluice_status check_tiles_fit_cublas(const sluice_tile tiles[], int count)
{
    for (int i = 0; i < count; i++) {
        const int64_t largest = max64(tiles[i].ld, max64(tiles[i].rows, tiles[i].cols));
        if (tiles[i].type < SLUICE_F32 || tiles[i].type > SLUICE_C128)
            return sluice_fail(SLUICE_EINVAL, "cuBLAS takes only floating-point tiles");
        if (largest > INT32_MAX)
            return sluice_fail(SLUICE_EINVAL,
                               "a size or leading dimension of %" PRId64 " is too large for cuBLAS",
                               largest);
    }
    return SLUICE_OK;
}

/* All that a call of cuBLAS needs besides its matrices. */
struct call {
    const struct cublas_library *library;
    const struct blas_routines *routines;
    const struct cuda_type *type;
    cublasHandle_t handle;
};

static struct call call_for(const struct device_slot *slot, sluice_type type)
{
    const struct gpu *gpu = gpu_of(slot->device);
    return (struct call){&gpu->cublas, &gpu->cublas.routines[type], &cuda_types[type],
                         gpu->lanes[slot->lane].blas};
}

static cublasOperation_t operation(const struct call *call, char trans)
{
    return !is_transposed(trans) ? CUBLAS_OP_N : call->type->adjoint;
}

static cublasFillMode_t fill_mode(char uplo)
{
    return uplo == 'U' ? CUBLAS_FILL_MODE_UPPER : CUBLAS_FILL_MODE_LOWER;
}

static int inner_size(char trans, const sluice_tile *A)
{
    return (int)(!is_transposed(trans) ? A->cols : A->rows);
}

static int ld_of(const sluice_tile *tile)
{
    return (int)max64(tile->ld, 1);
}

sluice_status queue_trsm(const struct device_slot *slot, struct tile_op op, const sluice_tile *T,
                         const sluice_tile *B)
{
    const struct call call = call_for(slot, B->type);
    const cublasStatus_t result = call.routines->trsm(
        call.handle, op.side != 'R' ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT, fill_mode(op.uplo),
        operation(&call, op.trans_a), CUBLAS_DIAG_NON_UNIT, (int)B->rows, (int)B->cols,
        call.type->one, T->data, ld_of(T), B->data, ld_of(B));
    return cublas_check(call.library, result, "trsm");
}

sluice_status queue_herk(const struct device_slot *slot, struct tile_op op, const sluice_tile *A,
                         const sluice_tile *C)
{
    const struct call call = call_for(slot, C->type);
    const cublasStatus_t result =
        call.routines->herk(call.handle, fill_mode(op.uplo), operation(&call, op.trans_a),
                            (int)C->rows, inner_size(op.trans_a, A), call.type->minus_one, A->data,
                            ld_of(A), call.type->one, C->data, ld_of(C));
    return cublas_check(call.library, result, "herk");
}

static sluice_status queue_gemm(const struct device_slot *slot, struct tile_op op,
                                const sluice_tile *A, const sluice_tile *B, const sluice_tile *C)
{
    const struct call call = call_for(slot, C->type);
    const cublasStatus_t result = call.routines->gemm(
        call.handle, operation(&call, op.trans_a), operation(&call, op.trans_b), (int)C->rows,
        (int)C->cols, inner_size(op.trans_a, A), call.type->minus_one, A->data, ld_of(A), B->data,
        ld_of(B), call.type->one, C->data, ld_of(C));
    return cublas_check(call.library, result, "gemm");
}

static sluice_status cuda_trsm(sluice_task *task, const struct tile_op *op,
                               const sluice_tile tiles[])
{
    const sluice_status status = check_tiles_fit_cublas(tiles, 2);
    return status ? status : queue_trsm(task_slot(task), *op, &tiles[0], &tiles[1]);
}

static sluice_status cuda_herk(sluice_task *task, const struct tile_op *op,
                               const sluice_tile tiles[])
{
    const sluice_status status = check_tiles_fit_cublas(tiles, 2);
    return status ? status : queue_herk(task_slot(task), *op, &tiles[0], &tiles[1]);
}

static sluice_status cuda_gemm(sluice_task *task, const struct tile_op *op,
                               const sluice_tile tiles[])
{
    const sluice_status status = check_tiles_fit_cublas(tiles, 3);
    return status ? status : queue_gemm(task_slot(task), *op, &tiles[0], &tiles[1], &tiles[2]);
}

const struct engine cuda_engine = {
    .gemm = cuda_gemm, .herk = cuda_herk, .trsm = cuda_trsm, .potrf = cuda_potrf};
