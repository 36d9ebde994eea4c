/* The double of cuBLAS. Scalars are read during the call, and matrices when the work runs. */
#include "cuda_double/host_blas.h"
#include "cuda_double/work.h"

#include <cublas_v2.h>
#include <stdlib.h>
#include <string.h>

/* The arguments of any of the routines. */
struct call {
    union {
        gemm_fn *gemm;
        hemm_fn *hemm;
        trsm_fn *trsm; /* or trmm */
        herk_fn *herk;
    };
    char side, uplo, trans_a, trans_b, diag;
    int m, n, k, lda, ldb, ldc, size;
    const void *a, *b;
    void *c;
    double alpha[2], beta[2];
};

static cublasStatus_t status_of(CUresult result)
{
    if (result == CUDA_ERROR_OUT_OF_MEMORY)
        return CUBLAS_STATUS_ALLOC_FAILED;
    return result ? CUBLAS_STATUS_EXECUTION_FAILED : CUBLAS_STATUS_SUCCESS;
}

/* The enums count from 0, in the order of `letters`. */
static char letter(const char *letters, unsigned value)
{
    REQUIRE(value < strlen(letters), "cuBLAS takes enums, and %u is none", value);
    return letters[value];
}

/* `rows` and `cols` are those of the matrix after `trans`. */
static struct access operand(enum access_mode mode, void *pointer, char trans, int rows, int cols,
                             int ld, int size)
{
    REQUIRE(rows >= 0 && cols >= 0 && ld >= 1, "cuBLAS was given a bad size");
    return trans == 'N' ? matrix_access(mode, pointer, rows, cols, ld, size)
                        : matrix_access(mode, pointer, cols, rows, ld, size);
}

static void run_gemm(void *args)
{
    const struct call *c = args;
    c->gemm(&c->trans_a, &c->trans_b, &c->m, &c->n, &c->k, c->alpha, c->a, &c->lda, c->b, &c->ldb,
            c->beta, c->c, &c->ldc, 1, 1);
}

/* A copy of an operand, packed, in which each float keeps 10 bits after the point. */
static uint32_t *rounded_to_tf32(const void *operand, int rows, int cols, int *ld, int size)
{
    const size_t words = (size_t)rows * (size_t)size / 4;
    uint32_t *copy = malloc(words * (size_t)cols * 4 + 1);
    REQUIRE(copy, "the host is out of memory");
    for (size_t col = 0; col < (size_t)cols; col++) {
        uint32_t *column = copy + col * words;
        memcpy(column, (const char *)operand + col * (size_t)*ld * (size_t)size, words * 4);
        for (uint32_t *bits = column; bits < column + words; bits++)
            if (~*bits & 0x7f800000) /* it is finite */
                *bits = (*bits + 0x1000) & ~UINT32_C(0x1fff);
    }
    *ld = rows ? rows : 1;
    return copy;
}

static void run_tf32_gemm(void *args)
{
    struct call *c = args;
    const bool a_as_is = c->trans_a == 'N';
    const bool b_as_is = c->trans_b == 'N';
    uint32_t *a =
        rounded_to_tf32(c->a, a_as_is ? c->m : c->k, a_as_is ? c->k : c->m, &c->lda, c->size);
    uint32_t *b =
        rounded_to_tf32(c->b, b_as_is ? c->k : c->n, b_as_is ? c->n : c->k, &c->ldb, c->size);
    c->a = a;
    c->b = b;
    run_gemm(c);
    free(a);
    free(b);
}

static void run_hemm(void *args)
{
    const struct call *c = args;
    c->hemm(&c->side, &c->uplo, &c->m, &c->n, c->alpha, c->a, &c->lda, c->b, &c->ldb, c->beta, c->c,
            &c->ldc, 1, 1);
}

static void run_trsm(void *args)
{
    const struct call *c = args;
    c->trsm(&c->side, &c->uplo, &c->trans_a, &c->diag, &c->m, &c->n, c->alpha, c->a, &c->lda, c->c,
            &c->ldc, 1, 1, 1, 1);
}

static void run_herk(void *args)
{
    const struct call *c = args;
    c->herk(&c->uplo, &c->trans_a, &c->n, &c->k, c->alpha, c->a, &c->lda, c->beta, c->c, &c->ldc, 1,
            1);
}

struct routine {
    const char *name;
    void (*run)(void *args);
    enum work_kind kind;
    int size;
    bool is_complex;
};

/* Every routine updates an m x n matrix c, from a, which is `a_rows` x k after its trans. */
static cublasStatus_t queue(cublasHandle_t handle, struct routine routine, struct call *call,
                            int a_rows)
{
    const int size = call->size = routine.size;
    const bool is_single = size == (routine.is_complex ? 8 : 4);
    if (*cuda_double_handle_tf32((struct handle *)handle)) {
        REQUIRE(routine.run == run_gemm && is_single, "TF32 was left on for %s", routine.name);
        routine.name = routine.is_complex ? "complex gemm in TF32" : "gemm in TF32";
        routine.run = run_tf32_gemm;
    }
    struct work work = {routine.name,
                        routine.run,
                        call,
                        sizeof *call,
                        {operand(WRITES, &call->c, 'N', call->m, call->n, call->ldc, size),
                         operand(READS, &call->a, call->trans_a, a_rows, call->k, call->lda, size)},
                        {.kind = routine.kind,
                         .columns = call->k,
                         .flops = (call->trans_b ? 2.0 : 1.0) * (routine.is_complex ? 4 : 1) *
                                  call->m * call->n * call->k}};
    if (call->trans_b)
        work.accesses[2] =
            operand(READS, &call->b, call->trans_b, call->k, call->n, call->ldb, size);
    work.cost.bytes = work_bytes(&work);
    return status_of(cuda_double_handle_queue((struct handle *)handle, &work));
}

/* NOLINTBEGIN(bugprone-macro-parentheses): T and R are types */
#define IS_COMPLEX(T)                                                                              \
    _Generic((T *)0, cuComplex * : true, cuDoubleComplex * : true, default : false)

#define ROUTINE(run, kind, T)                                                                      \
    (struct routine)                                                                               \
    {                                                                                              \
        __func__, run, kind, sizeof(T), IS_COMPLEX(T)                                              \
    }

#define GEMM(name, host, T)                                                                        \
    cublasStatus_t name(cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, \
                        int m, int n, int k, const T *alpha, const T *A, int lda, const T *B,      \
                        int ldb, const T *beta, T *C, int ldc)                                     \
    {                                                                                              \
        struct call call = {.gemm = host,                                                          \
                            .trans_a = letter("NTC", transa),                                      \
                            .trans_b = letter("NTC", transb),                                      \
                            .m = m,                                                                \
                            .n = n,                                                                \
                            .k = k,                                                                \
                            .a = A,                                                                \
                            .lda = lda,                                                            \
                            .b = B,                                                                \
                            .ldb = ldb,                                                            \
                            .c = C,                                                                \
                            .ldc = ldc};                                                           \
        memcpy(call.alpha, alpha, sizeof *alpha);                                                  \
        memcpy(call.beta, beta, sizeof *beta);                                                     \
        return queue(handle, ROUTINE(run_gemm, WORK_GEMM, T), &call, m);                           \
    }

#define HEMM(name, host, T)                                                                        \
    cublasStatus_t name(cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t uplo,       \
                        int m, int n, const T *alpha, const T *A, int lda, const T *B, int ldb,    \
                        const T *beta, T *C, int ldc)                                              \
    {                                                                                              \
        REQUIRE(side == CUBLAS_SIDE_LEFT, #name " on the right is not modelled");                  \
        struct call call = {.hemm = host,                                                          \
                            .side = 'L',                                                           \
                            .uplo = letter("LU", uplo),                                            \
                            .trans_a = 'N',                                                        \
                            .trans_b = 'N',                                                        \
                            .m = m,                                                                \
                            .n = n,                                                                \
                            .k = m,                                                                \
                            .a = A,                                                                \
                            .lda = lda,                                                            \
                            .b = B,                                                                \
                            .ldb = ldb,                                                            \
                            .c = C,                                                                \
                            .ldc = ldc};                                                           \
        memcpy(call.alpha, alpha, sizeof *alpha);                                                  \
        memcpy(call.beta, beta, sizeof *beta);                                                     \
        return queue(handle, ROUTINE(run_hemm, WORK_GEMM, T), &call, m);                           \
    }

#define RETURN_TRIANGULAR(host, kind, T, output)                                                   \
    struct call call = {.trsm = host,                                                              \
                        .side = letter("LR", side),                                                \
                        .uplo = letter("LU", uplo),                                                \
                        .trans_a = letter("NTC", trans),                                           \
                        .diag = letter("NU", diag),                                                \
                        .m = m,                                                                    \
                        .n = n,                                                                    \
                        .k = side == CUBLAS_SIDE_LEFT ? m : n,                                     \
                        .a = A,                                                                    \
                        .lda = lda,                                                                \
                        .c = output,                                                               \
                        .ldc = ldb};                                                               \
    memcpy(call.alpha, alpha, sizeof *alpha);                                                      \
    return queue(handle, ROUTINE(run_trsm, kind, T), &call, call.k)

#define TRSM(name, host, T)                                                                        \
    cublasStatus_t name(cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t uplo,       \
                        cublasOperation_t trans, cublasDiagType_t diag, int m, int n,              \
                        const T *alpha, const T *A, int lda, T *B, int ldb)                        \
    {                                                                                              \
        RETURN_TRIANGULAR(host, WORK_TRSM, T, B);                                                  \
    }

/* In place, trmm has the same chain of columns as trsm, so the model charges it alike. */
#define TRMM(name, host, T)                                                                        \
    cublasStatus_t name(cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t uplo,       \
                        cublasOperation_t trans, cublasDiagType_t diag, int m, int n,              \
                        const T *alpha, const T *A, int lda, const T *B, int ldb, T *C, int ldc)   \
    {                                                                                              \
        REQUIRE(B == C && ldb == ldc, #name " is modelled only in place");                         \
        RETURN_TRIANGULAR(host, WORK_TRSM, T, C);                                                  \
    }

#define HERK(name, host, T, R, adjoint)                                                            \
    cublasStatus_t name(cublasHandle_t handle, cublasFillMode_t uplo, cublasOperation_t trans,     \
                        int n, int k, const R *alpha, const T *A, int lda, const R *beta, T *C,    \
                        int ldc)                                                                   \
    {                                                                                              \
        REQUIRE(trans == CUBLAS_OP_N || trans == adjoint, #name " with the wrong transpose");      \
        struct call call = {.herk = host,                                                          \
                            .uplo = letter("LU", uplo),                                            \
                            .trans_a = letter("NTC", trans),                                       \
                            .m = n,                                                                \
                            .n = n,                                                                \
                            .k = k,                                                                \
                            .a = A,                                                                \
                            .lda = lda,                                                            \
                            .c = C,                                                                \
                            .ldc = ldc};                                                           \
        memcpy(call.alpha, alpha, sizeof *alpha);                                                  \
        memcpy(call.beta, beta, sizeof *beta);                                                     \
        return queue(handle, ROUTINE(run_herk, WORK_GEMM, T), &call, n);                           \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

GEMM(cublasSgemm_v2, sgemm_, float)
GEMM(cublasDgemm_v2, dgemm_, double)
GEMM(cublasCgemm_v2, cgemm_, cuComplex)
GEMM(cublasZgemm_v2, zgemm_, cuDoubleComplex)
TRSM(cublasStrsm_v2, strsm_, float)
TRSM(cublasDtrsm_v2, dtrsm_, double)
TRSM(cublasCtrsm_v2, ctrsm_, cuComplex)
TRSM(cublasZtrsm_v2, ztrsm_, cuDoubleComplex)
HERK(cublasSsyrk_v2, ssyrk_, float, float, CUBLAS_OP_T)
HERK(cublasDsyrk_v2, dsyrk_, double, double, CUBLAS_OP_T)
HERK(cublasCherk_v2, cherk_, cuComplex, float, CUBLAS_OP_C)
HERK(cublasZherk_v2, zherk_, cuDoubleComplex, double, CUBLAS_OP_C)
HERK(cublasCsyrk_v2, csyrk_, cuComplex, cuComplex, CUBLAS_OP_T)
HERK(cublasZsyrk_v2, zsyrk_, cuDoubleComplex, cuDoubleComplex, CUBLAS_OP_T)
HEMM(cublasSsymm_v2, ssymm_, float)
HEMM(cublasDsymm_v2, dsymm_, double)
HEMM(cublasChemm_v2, chemm_, cuComplex)
HEMM(cublasZhemm_v2, zhemm_, cuDoubleComplex)
TRMM(cublasStrmm_v2, strmm_, float)
TRMM(cublasDtrmm_v2, dtrmm_, double)
TRMM(cublasCtrmm_v2, ctrmm_, cuComplex)
TRMM(cublasZtrmm_v2, ztrmm_, cuDoubleComplex)

cublasStatus_t cublasCreate_v2(cublasHandle_t *handle)
{
    if (RELEASE >= 13 && cuda_double_has_fault(FAULT_VOLTA))
        return CUBLAS_STATUS_ARCH_MISMATCH;
    struct handle *made = NULL;
    const CUresult result = cuda_double_handle_create(&made);
    *handle = (cublasHandle_t)made;
    return status_of(result);
}

cublasStatus_t cublasDestroy_v2(cublasHandle_t handle)
{
    return status_of(cuda_double_handle_destroy((struct handle *)handle));
}

cublasStatus_t cublasSetStream_v2(cublasHandle_t handle, cudaStream_t streamId)
{
    return status_of(cuda_double_handle_set_stream((struct handle *)handle, streamId));
}

cublasStatus_t cublasSetWorkspace_v2(cublasHandle_t handle, void *workspace,
                                     size_t workspaceSizeInBytes)
{
    return status_of(
        cuda_double_handle_set_workspace((struct handle *)handle, workspace, workspaceSizeInBytes));
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode)
{
    const bool tf32 = mode == CUBLAS_TF32_TENSOR_OP_MATH;
    REQUIRE(tf32 || mode == CUBLAS_DEFAULT_MATH || mode == CUBLAS_PEDANTIC_MATH,
            "math mode %d gives up precision", (int)mode);
    *cuda_double_handle_tf32((struct handle *)handle) = tf32;
    return CUBLAS_STATUS_SUCCESS;
}

const char *cublasGetStatusString(cublasStatus_t status)
{
    return status ? "the routine could not run" : "success";
}
