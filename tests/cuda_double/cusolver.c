/* The double of cuSOLVER. Its potrf takes every liberty that the real one is known to take. */
#include "cuda_double/host_blas.h"
#include "cuda_double/work.h"

#include <cusolverDn.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { HOST_WORKSPACE = 40 };

struct precision {
    cudaDataType type;
    const char *name;
    potrf_fn *potrf;
    int size;
    bool single;
};

struct call {
    const struct precision *precision;
    char uplo;
    int n, lda;
    char *a, *device_workspace, *host_workspace;
    int *info;
    bool info_only_on_failure;
};

static cusolverStatus_t status_of(CUresult result)
{
    if (result == CUDA_ERROR_OUT_OF_MEMORY)
        return CUSOLVER_STATUS_ALLOC_FAILED;
    return result ? CUSOLVER_STATUS_EXECUTION_FAILED : CUSOLVER_STATUS_SUCCESS;
}

static const struct precision *precision_of(cudaDataType type, cudaDataType compute_type)
{
    static const struct precision precisions[] = {{CUDA_R_32F, "spotrf", spotrf_, 4, true},
                                                  {CUDA_R_64F, "dpotrf", dpotrf_, 8, false},
                                                  {CUDA_C_32F, "cpotrf", cpotrf_, 8, true},
                                                  {CUDA_C_64F, "zpotrf", zpotrf_, 16, false}};
    for (size_t i = 0; i < sizeof precisions / sizeof precisions[0]; i++)
        if (precisions[i].type == type && compute_type == type)
            return &precisions[i];
    cuda_double_violation("potrf does not take the type %d", (int)type);
}

/* Smaller orders may need more, so that a size must be asked for each shape. */
static size_t device_workspace_bytes(int64_t n)
{
    return (size_t)(8 * n + (n % 2 ? 512 : 64));
}

static char *element(const struct call *call, int64_t i, int64_t j)
{
    const int64_t at = call->uplo == 'L' ? i + j * call->lda : j + i * call->lda;
    return call->a + at * call->precision->size;
}

static bool diagonal_is_nan(const struct call *call, int j)
{
    const void *x = element(call, j, j);
    return call->precision->single ? isnan(*(const float *)x) : isnan(*(const double *)x);
}

static void run_potrf(void *args)
{
    const struct call *call = args;
    int info = 0;
    call->precision->potrf(&call->uplo, &call->n, call->a, &call->lda, &info, 1);
    const int good_columns = info ? info - 1 : call->n;
    if (info && diagonal_is_nan(call, info - 1))
        info = 0;
    if (info || !call->info_only_on_failure)
        *call->info = info;

    for (int j = 0; j < call->n; j++)
        for (int i = 0; i < call->n; i++)
            if (i < j || j >= good_columns)
                memset(element(call, i, j), POISON, (size_t)call->precision->size);
    memset(call->device_workspace, POISON, device_workspace_bytes(call->n));
    memset(call->host_workspace, POISON, HOST_WORKSPACE);
}

cusolverStatus_t cusolverDnXpotrf_bufferSize(cusolverDnHandle_t handle, cusolverDnParams_t params,
                                             cublasFillMode_t uplo, int64_t n,
                                             cudaDataType dataTypeA, const void *A, int64_t lda,
                                             cudaDataType computeType,
                                             size_t *workspaceInBytesOnDevice,
                                             size_t *workspaceInBytesOnHost)
{
    precision_of(dataTypeA, computeType);
    REQUIRE(handle && params && A && uplo <= CUBLAS_FILL_MODE_UPPER && n >= 1 && lda >= n &&
                lda <= INT32_MAX,
            "potrf was given a bad argument");
    *workspaceInBytesOnDevice = device_workspace_bytes(n);
    *workspaceInBytesOnHost = HOST_WORKSPACE;
    return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnXpotrf(cusolverDnHandle_t handle, cusolverDnParams_t params,
                                  cublasFillMode_t uplo, int64_t n, cudaDataType dataTypeA, void *A,
                                  int64_t lda, cudaDataType computeType, void *bufferOnDevice,
                                  size_t workspaceInBytesOnDevice, void *bufferOnHost,
                                  size_t workspaceInBytesOnHost, int *info)
{
    size_t device_bytes = 0;
    size_t host_bytes = 0;
    cusolverDnXpotrf_bufferSize(handle, params, uplo, n, dataTypeA, A, lda, computeType,
                                &device_bytes, &host_bytes);
    REQUIRE(workspaceInBytesOnDevice >= device_bytes && workspaceInBytesOnHost >= host_bytes,
            "potrf was given too small a workspace");

    struct call call = {.precision = precision_of(dataTypeA, computeType),
                        .uplo = uplo == CUBLAS_FILL_MODE_LOWER ? 'L' : 'U',
                        .n = (int)n,
                        .lda = (int)lda,
                        .a = A,
                        .device_workspace = bufferOnDevice,
                        .host_workspace = bufferOnHost,
                        .info = info,
                        .info_only_on_failure = cuda_double_has_fault(FAULT_NO_INFO)};
    const bool is_complex = dataTypeA == CUDA_C_32F || dataTypeA == CUDA_C_64F;
    const struct work work = {
        call.precision->name,
        run_potrf,
        &call,
        sizeof call,
        {matrix_access(WRITES, &call.a, n, n, lda, call.precision->size),
         bytes_access(WRITES, &call.device_workspace, (int64_t)workspaceInBytesOnDevice, 16),
         bytes_access(WRITES, &call.info, sizeof *info, sizeof *info)},
        {.kind = WORK_POTRF,
         .bytes = n * n * call.precision->size,
         .flops = (is_complex ? 4 : 1) * pow((double)n, 3) / 3,
         .columns = n}};
    return status_of(cuda_double_handle_queue((struct handle *)handle, &work));
}

cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t *handle)
{
    if (cuda_double_has_fault(FAULT_NO_SOLVER))
        return CUSOLVER_STATUS_INTERNAL_ERROR;
    struct handle *made = NULL;
    const CUresult result = cuda_double_handle_create(&made);
    *handle = (cusolverDnHandle_t)made;
    return status_of(result);
}

cusolverStatus_t cusolverDnDestroy(cusolverDnHandle_t handle)
{
    return status_of(cuda_double_handle_destroy((struct handle *)handle));
}

cusolverStatus_t cusolverDnSetStream(cusolverDnHandle_t handle, cudaStream_t streamId)
{
    return status_of(cuda_double_handle_set_stream((struct handle *)handle, streamId));
}

cusolverStatus_t cusolverDnCreateParams(cusolverDnParams_t *params)
{
    *params = malloc(1);
    return *params ? CUSOLVER_STATUS_SUCCESS : CUSOLVER_STATUS_ALLOC_FAILED;
}

cusolverStatus_t cusolverDnDestroyParams(cusolverDnParams_t params)
{
    free(params);
    return CUSOLVER_STATUS_SUCCESS;
}
