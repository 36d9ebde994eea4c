/* Level 3 BLAS, through cuBLAS. */
#include "kernels/cuda/cuda.h"

/* All that a call of cuBLAS needs besides its matrices. */
struct call {
    union cuda_scalar alpha, beta;
    const struct cublas_library *library;
    const struct blas_routines *routines;
    cublasHandle_t handle;
    cublasSideMode_t side;
    cublasFillMode_t uplo;
    cublasOperation_t trans_a, trans_b;
    cublasDiagType_t diag;
};

static cublasOperation_t operation(sluice_type type, char trans)
{
    if (trans == 'C')
        return cuda_types[type].adjoint;
    return trans == 'T' ? CUBLAS_OP_T : CUBLAS_OP_N;
}

static struct call call_for(const struct device_slot *slot, const struct tile_op *op,
                            sluice_type type)
{
    const struct gpu *gpu = gpu_of(slot->device);
    return (struct call){.alpha = cuda_scalar(type, op->alpha),
                         .beta = cuda_scalar(type, op->beta),
                         .library = &gpu->cublas,
                         .routines = &gpu->cublas.routines[type],
                         .handle = lane_of(slot)->blas,
                         .side = op->side == 'R' ? CUBLAS_SIDE_RIGHT : CUBLAS_SIDE_LEFT,
                         .uplo = op->uplo == 'U' ? CUBLAS_FILL_MODE_UPPER : CUBLAS_FILL_MODE_LOWER,
                         .trans_a = operation(type, op->trans_a),
                         .trans_b = operation(type, op->trans_b),
                         .diag = op->diag == 'U' ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT};
}

static int inner_size(char trans, sluice_tile A)
{
    return (int)(is_transposed(trans) ? A.rows : A.cols);
}

static bool is_empty(sluice_tile tile)
{
    return tile.rows == 0 || tile.cols == 0;
}

sluice_status queue_gemm(const struct device_slot *slot, struct tile_op op, sluice_tile A,
                         sluice_tile B, sluice_tile C)
{
    if (is_empty(A) || is_empty(C))
        return queue_set(slot, (struct tile_op){.beta = op.beta}, C);
    const struct call c = call_for(slot, &op, C.type);
    const bool is_coarse = op.is_coarse && cuda_types[C.type].is_single;
    cublasStatus_t result = CUBLAS_STATUS_SUCCESS;
    if (is_coarse)
        result = c.library->set_math_mode(c.handle, CUBLAS_TF32_TENSOR_OP_MATH);
    if (!result)
        result = c.routines->gemm(c.handle, c.trans_a, c.trans_b, (int)C.rows, (int)C.cols,
                                  inner_size(op.trans_a, A), &c.alpha, A.data, (int)A.ld, B.data,
                                  (int)B.ld, &c.beta, C.data, (int)C.ld);
    if (is_coarse) { /* after a failure too, as the flow may go on */
        const cublasStatus_t restored = c.library->set_math_mode(c.handle, CUBLAS_DEFAULT_MATH);
        result = result ? result : restored;
    }
    return cublas_check(c.library, result, "gemm");
}

sluice_status queue_hemm(const struct device_slot *slot, struct tile_op op, sluice_tile A,
                         sluice_tile B, sluice_tile C)
{
    if (is_empty(C))
        return SLUICE_OK;
    const struct call c = call_for(slot, &op, C.type);
    const cublasStatus_t result =
        c.routines->hemm(c.handle, CUBLAS_SIDE_LEFT, c.uplo, (int)C.rows, (int)C.cols, &c.alpha,
                         A.data, (int)A.ld, B.data, (int)B.ld, &c.beta, C.data, (int)C.ld);
    return cublas_check(c.library, result, "hemm");
}

static sluice_status update_triangle(const struct device_slot *slot, struct tile_op op,
                                     sluice_tile A, sluice_tile C, bool is_hermitian)
{
    if (is_empty(A))
        return queue_set(slot,
                         (struct tile_op){.uplo = op.uplo == 'U' ? 'U' : 'L', .beta = op.beta}, C);
    if (is_transposed(op.trans_a))
        op.trans_a = is_hermitian ? 'C' : 'T';
    const struct call c = call_for(slot, &op, C.type);
    rank_update_fn *routine = is_hermitian ? c.routines->herk : c.routines->syrk;
    const cublasStatus_t result =
        routine(c.handle, c.uplo, c.trans_a, (int)C.rows, inner_size(op.trans_a, A), &c.alpha,
                A.data, (int)A.ld, &c.beta, C.data, (int)C.ld);
    return cublas_check(c.library, result, is_hermitian ? "herk" : "syrk");
}

sluice_status queue_herk(const struct device_slot *slot, struct tile_op op, sluice_tile A,
                         sluice_tile C)
{
    return update_triangle(slot, op, A, C, true);
}

sluice_status queue_syrk(const struct device_slot *slot, struct tile_op op, sluice_tile A,
                         sluice_tile C)
{
    return update_triangle(slot, op, A, C, false);
}

sluice_status queue_trsm(const struct device_slot *slot, struct tile_op op, sluice_tile T,
                         sluice_tile B)
{
    if (is_empty(B))
        return SLUICE_OK;
    const struct call c = call_for(slot, &op, B.type);
    const cublasStatus_t result =
        c.routines->trsm(c.handle, c.side, c.uplo, c.trans_a, c.diag, (int)B.rows, (int)B.cols,
                         &c.alpha, T.data, (int)T.ld, B.data, (int)B.ld);
    return cublas_check(c.library, result, "trsm");
}

sluice_status queue_trmm(const struct device_slot *slot, struct tile_op op, sluice_tile T,
                         sluice_tile B)
{
    if (is_empty(B))
        return SLUICE_OK;
    const struct call c = call_for(slot, &op, B.type);
    const cublasStatus_t result =
        c.routines->trmm(c.handle, c.side, c.uplo, c.trans_a, c.diag, (int)B.rows, (int)B.cols,
                         &c.alpha, T.data, (int)T.ld, B.data, (int)B.ld, B.data, (int)B.ld);
    return cublas_check(c.library, result, "trmm");
}
