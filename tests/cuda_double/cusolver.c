/* The double of cuSOLVER. It takes every liberty that the real one is known to take. */
#include "cuda_double/host_blas.h"
#include "cuda_double/work.h"

#include <cusolverDn.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { HOST_WORKSPACE = 40 };

struct precision {
    cudaDataType type;
    const char *potrf_name, *getrf_name, *geqrf_name;
    potrf_fn *potrf;
    getrf_fn *getrf;
    geqrf_fn *geqrf;
    int size;
    bool single, is_complex;
};

struct call {
    const struct precision *precision;
    char uplo;
    int m, n, lda;
    char *a, *device_workspace, *host_workspace;
    size_t device_bytes;
    void *vector; /* the pivots or tau */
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
#define ROUTINES(x) #x "potrf", #x "getrf", #x "geqrf", x##potrf_, x##getrf_, x##geqrf_
    static const struct precision precisions[] = {{CUDA_R_32F, ROUTINES(s), 4, true, false},
                                                  {CUDA_R_64F, ROUTINES(d), 8, false, false},
                                                  {CUDA_C_32F, ROUTINES(c), 8, true, true},
                                                  {CUDA_C_64F, ROUTINES(z), 16, false, true}};
    for (size_t i = 0; i < sizeof precisions / sizeof precisions[0]; i++)
        if (precisions[i].type == type && compute_type == type)
            return &precisions[i];
    cuda_double_violation("cuSOLVER does not take the type %d", (int)type);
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

static void finish(const struct call *call, int info)
{
    if (info || !call->info_only_on_failure)
        *call->info = info;
    memset(call->device_workspace, POISON, call->device_bytes);
    memset(call->host_workspace, POISON, HOST_WORKSPACE);
}

static void run_potrf(void *args)
{
    const struct call *call = args;
    int info = 0;
    call->precision->potrf(&call->uplo, &call->n, call->a, &call->lda, &info, 1);
    const int good_columns = info ? info - 1 : call->n;
    if (info && diagonal_is_nan(call, info - 1))
        info = 0;
    finish(call, info);

    for (int j = 0; j < call->n; j++)
        for (int i = 0; i < call->n; i++)
            if (i < j || j >= good_columns)
                memset(element(call, i, j), POISON, (size_t)call->precision->size);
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
                        .device_bytes = device_bytes,
                        .info = info,
                        .info_only_on_failure = cuda_double_has_fault(FAULT_NO_INFO)};
    const struct work work = {
        call.precision->potrf_name,
        run_potrf,
        &call,
        sizeof call,
        {matrix_access(WRITES, &call.a, n, n, lda, call.precision->size),
         bytes_access(WRITES, &call.device_workspace, (int64_t)workspaceInBytesOnDevice, 16),
         bytes_access(WRITES, &call.info, sizeof *info, sizeof *info)},
        {.kind = WORK_POTRF,
         .bytes = n * n * call.precision->size,
         .flops = (call.precision->is_complex ? 4 : 1) * pow((double)n, 3) / 3,
         .columns = n}};
    return status_of(cuda_double_handle_queue((struct handle *)handle, &work));
}

static int order_of(const struct call *call)
{
    return call->m < call->n ? call->m : call->n;
}

/* From a zero pivot on, it leaves NaN and wrong pivots. A pivot that is NaN is out of range. */
static void run_getrf(void *args)
{
    const struct call *call = args;
    int64_t *pivots = call->vector;
    int *chosen = (int *)call->device_workspace;
    int info = 0;
    call->precision->getrf(&call->m, &call->n, call->a, &call->lda, chosen, &info);
    for (int j = 0; j < order_of(call); j++) {
        const bool is_spoilt = info && j + 1 >= info;
        pivots[j] = is_spoilt ? call->m : diagonal_is_nan(call, j) ? INT32_MAX : chosen[j];
        if (is_spoilt)
            memset(element(call, j, j), POISON,
                   (size_t)(call->m - j) * (size_t)call->precision->size);
    }
    finish(call, info);
}

static void run_geqrf(void *args)
{
    const struct call *call = args;
    int info = 0;
    call->precision->geqrf(&call->m, &call->n, call->a, &call->lda, call->vector,
                           call->device_workspace, &call->n, &info);
    finish(call, info);
}

/* getrf asks for as much as the matrix holds, as NVIDIA's manual says. geqrf's need is a guess. */
static size_t panel_workspace_bytes(enum work_kind kind, int64_t m, int64_t n, int size)
{
    enum { GEQRF_BLOCK = 64 };
    const int64_t elements = kind == WORK_GETRF || n < GEQRF_BLOCK ? m * n : (m + n) * GEQRF_BLOCK;
    return (size_t)(elements * size) + device_workspace_bytes(m);
}

static struct call panel_call(enum work_kind kind, int64_t m, int64_t n,
                              const struct precision *precision, const void *A, int64_t lda)
{
    REQUIRE(A && m >= 1 && n >= 1 && n <= INT32_MAX && lda >= m && lda <= INT32_MAX,
            "getrf or geqrf was given a bad argument");
    return (struct call){.precision = precision,
                         .uplo = 'L',
                         .m = (int)m,
                         .n = (int)n,
                         .lda = (int)lda,
                         .a = (char *)A,
                         .device_bytes = panel_workspace_bytes(kind, m, n, precision->size),
                         .info_only_on_failure = cuda_double_has_fault(FAULT_NO_INFO)};
}

static cusolverStatus_t queue_panel(cusolverDnHandle_t handle, enum work_kind kind,
                                    struct call *call, size_t device_bytes, size_t host_bytes)
{
    const struct precision *precision = call->precision;
    if (cuda_double_has_fault(FAULT_BAD_SOLVER))
        return CUSOLVER_STATUS_INTERNAL_ERROR;
    const bool is_lu = kind == WORK_GETRF;
    const int vector_size = is_lu ? (int)sizeof(int64_t) : precision->size;
    const double order = order_of(call);
    const double lu_flops = order * order * (call->m + call->n - order - order / 3);
    REQUIRE(call->vector, "getrf without pivots does not pivot, and geqrf needs tau");
    REQUIRE(device_bytes >= call->device_bytes && host_bytes >= HOST_WORKSPACE,
            "getrf or geqrf was given too small a workspace");
    /* Both pass over their columns about as often as a recursion would halve them. */
    const struct work work = {
        is_lu ? precision->getrf_name : precision->geqrf_name,
        is_lu ? run_getrf : run_geqrf,
        call,
        sizeof *call,
        {matrix_access(WRITES, &call->a, call->m, call->n, call->lda, precision->size),
         bytes_access(WRITES, &call->device_workspace, (int64_t)device_bytes, 16),
         bytes_access(WRITES, &call->vector, (int64_t)order_of(call) * vector_size, vector_size),
         bytes_access(WRITES, &call->info, sizeof(int), sizeof(int))},
        {.kind = kind,
         .bytes = llround(2 * log2(2 * order)) * call->m * call->n * precision->size,
         .flops = (precision->is_complex ? 4 : 1) * (is_lu ? 1 : 2) * lu_flops,
         .columns = order_of(call)}};
    return status_of(cuda_double_handle_queue((struct handle *)handle, &work));
}

cusolverStatus_t cusolverDnXgetrf_bufferSize(cusolverDnHandle_t handle, cusolverDnParams_t params,
                                             int64_t m, int64_t n, cudaDataType dataTypeA,
                                             const void *A, int64_t lda, cudaDataType computeType,
                                             size_t *workspaceInBytesOnDevice,
                                             size_t *workspaceInBytesOnHost)
{
    REQUIRE(handle && params, "getrf was given a bad argument");
    *workspaceInBytesOnDevice =
        panel_call(WORK_GETRF, m, n, precision_of(dataTypeA, computeType), A, lda).device_bytes;
    *workspaceInBytesOnHost = HOST_WORKSPACE;
    return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnXgetrf(cusolverDnHandle_t handle, cusolverDnParams_t params, int64_t m,
                                  int64_t n, cudaDataType dataTypeA, void *A, int64_t lda,
                                  int64_t *ipiv, cudaDataType computeType, void *bufferOnDevice,
                                  size_t workspaceInBytesOnDevice, void *bufferOnHost,
                                  size_t workspaceInBytesOnHost, int *info)
{
    REQUIRE(params, "getrf was given a bad argument");
    struct call call = panel_call(WORK_GETRF, m, n, precision_of(dataTypeA, computeType), A, lda);
    call.vector = ipiv;
    call.device_workspace = bufferOnDevice;
    call.host_workspace = bufferOnHost;
    call.info = info;
    return queue_panel(handle, WORK_GETRF, &call, workspaceInBytesOnDevice, workspaceInBytesOnHost);
}

cusolverStatus_t cusolverDnXgeqrf_bufferSize(cusolverDnHandle_t handle, cusolverDnParams_t params,
                                             int64_t m, int64_t n, cudaDataType dataTypeA,
                                             const void *A, int64_t lda, cudaDataType dataTypeTau,
                                             const void *tau, cudaDataType computeType,
                                             size_t *workspaceInBytesOnDevice,
                                             size_t *workspaceInBytesOnHost)
{
    REQUIRE(handle && params && tau && dataTypeTau == dataTypeA, "geqrf was given a bad argument");
    *workspaceInBytesOnDevice =
        panel_call(WORK_GEQRF, m, n, precision_of(dataTypeA, computeType), A, lda).device_bytes;
    *workspaceInBytesOnHost = HOST_WORKSPACE;
    return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnXgeqrf(cusolverDnHandle_t handle, cusolverDnParams_t params, int64_t m,
                                  int64_t n, cudaDataType dataTypeA, void *A, int64_t lda,
                                  cudaDataType dataTypeTau, void *tau, cudaDataType computeType,
                                  void *bufferOnDevice, size_t workspaceInBytesOnDevice,
                                  void *bufferOnHost, size_t workspaceInBytesOnHost, int *info)
{
    REQUIRE(params && dataTypeTau == dataTypeA, "geqrf was given a bad argument");
    struct call call = panel_call(WORK_GEQRF, m, n, precision_of(dataTypeA, computeType), A, lda);
    call.vector = tau;
    call.device_workspace = bufferOnDevice;
    call.host_workspace = bufferOnHost;
    call.info = info;
    return queue_panel(handle, WORK_GEQRF, &call, workspaceInBytesOnDevice, workspaceInBytesOnHost);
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
