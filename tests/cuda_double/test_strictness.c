/* The double must catch each misuse, and take each liberty, that it claims to. */
#include "support/test.h"

#include "base/number.h"
#include "cuda_double/control.h"
#include "device/cuda/driver.h"

#include <cusolverDn.h>
#include <dlfcn.h>
#include <math.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BYTES = 4096, WORDS = BYTES / 4 };

#define CUDA(call) require((call) == 0, "%s failed", #call)

static struct gpu {
    CUcontext context;
    CUstream a, b;
    CUevent event;
    CUdeviceptr memory;
} gpus[2], *const gpu = &gpus[0];

static uint32_t *pinned;

/* Leaves GPU 0 current. */
static void start(int seed)
{
    char text[16];
    snprintf(text, sizeof text, "%d", seed);
    setenv("CUDA_DOUBLE_SEED", text, 1);
    setenv("CUDA_DOUBLE_GPUS", "2", 1);
    cuda_double_restart();
    CUDA(cuInit(0));
    for (int i = 1; i >= 0; i--) {
        CUDA(cuDevicePrimaryCtxRetain(&gpus[i].context, i));
        CUDA(cuCtxSetCurrent(gpus[i].context));
        CUDA(cuStreamCreate(&gpus[i].a, CU_STREAM_NON_BLOCKING));
        CUDA(cuStreamCreate(&gpus[i].b, CU_STREAM_NON_BLOCKING));
        CUDA(cuEventCreate(&gpus[i].event, CU_EVENT_DISABLE_TIMING));
        CUDA(cuMemAlloc(&gpus[i].memory, BYTES));
    }
    CUDA(cuMemHostAlloc((void **)&pinned, BYTES, CU_MEMHOSTALLOC_PORTABLE));
}

static void clear(CUdeviceptr memory, CUstream stream)
{
    cuMemsetD32Async(memory, 0, WORDS, stream);
}

static void touch_device_memory(void)
{
    signal(SIGSEGV, SIG_DFL);
    pinned[0] = *(volatile uint32_t *)device_pointer(gpu->memory);
}

static void overrun(void)
{
    clear(gpu->memory + 4, gpu->a);
}

static void misalign(void)
{
    cuMemsetD32Async(gpu->memory + 2, 0, 1, gpu->a);
}

static void pass_host_memory_to_the_gpu(void)
{
    static uint32_t pageable[WORDS];
    clear(device_address(pageable), gpu->a);
}

static void cross_the_edge_of_pinned_memory(void)
{
    cuMemcpyHtoDAsync(gpu->memory, pinned + 1, BYTES, gpu->a);
}

static char *map_pages(int count)
{
    return mmap(NULL, (size_t)count * (size_t)getpagesize(), PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void copy_across_two_registrations(void)
{
    char *pages = map_pages(2);
    cuMemHostRegister(pages, (size_t)getpagesize(), 0);
    cuMemHostRegister(pages + getpagesize(), (size_t)getpagesize(), 0);
    cuMemcpyHtoDAsync(gpu->memory, pages + getpagesize() - 1, 2, gpu->a);
}

static void register_a_hole(void)
{
    char *pages = map_pages(2);
    munmap(pages + getpagesize(), 1);
    cuMemHostRegister(pages, (size_t)getpagesize() + 1, 0);
}

static void unmap_registered_memory(void)
{
    char *page = map_pages(1);
    cuMemHostRegister(page, BYTES, 0);
    munmap(page, BYTES);
    cuMemHostUnregister(page);
}

static void fork_with_registered_memory(void)
{
    int status = 0;
    cuMemHostRegister(map_pages(1), BYTES, 0);
    if (fork() > 0 && wait(&status) > 0 && WIFSIGNALED(status))
        raise(WTERMSIG(status));
}

static void call_without_context(void)
{
    cuCtxSetCurrent(NULL);
    clear(gpu->memory, gpu->a);
}

static void record_across_contexts(void)
{
    cuEventRecord(gpus[1].event, gpu->a);
}

static void reach_without_peer_access(void)
{
    clear(gpus[1].memory, gpu->a);
}

static void race(void)
{
    clear(gpu->memory, gpu->a);
    cuMemcpyDtoHAsync(pinned, gpu->memory + BYTES - 1, 1, gpu->b);
}

static void free_while_in_use(void)
{
    clear(gpu->memory, gpu->a);
    cuMemFree(gpu->memory);
}

static void use_a_destroyed_stream(void)
{
    cuStreamDestroy(gpu->a);
    clear(gpu->memory, gpu->a);
}

static void query_an_unrecorded_event(void)
{
    cuEventQuery(gpu->event);
}

static void allocate_in_steady_state(void)
{
    cuda_double_steady_state(true);
    cuMemAlloc(&gpu->memory, BYTES);
}

static void copy_pageable_in_steady_state(void)
{
    static char pageable[BYTES];
    cuda_double_steady_state(true);
    cuMemcpyHtoDAsync(gpu->memory, pageable, BYTES, gpu->a);
}

static void leak(void)
{
    cuDevicePrimaryCtxRelease(0);
}

static void call_a_bare_export(void)
{
    void (*bare)(void) = dlsym(RTLD_DEFAULT, "cuMemAlloc");
    bare();
}

static void ask_for_the_newest_signature(void)
{
    void *function = NULL;
    CUdriverProcAddressQueryResult found;
    cuGetProcAddress("cuInit", &function, DRIVER_ABI + 10, CU_GET_PROC_ADDRESS_LEGACY_STREAM,
                     &found);
}

static void multiply(cublasHandle_t handle, int ld)
{
    const double one = 1;
    double *a = device_pointer(gpu->memory);
    cublasDgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 4, 4, 4, &one, a, ld, a, ld, &one, a + 64, ld);
}

static cublasHandle_t blas_on(CUstream stream)
{
    cublasHandle_t handle = NULL;
    cublasCreate(&handle);
    if (stream)
        cublasSetStream(handle, stream);
    return handle;
}

static void multiply_on_stream_zero(void)
{
    multiply(blas_on(NULL), 4);
}

static void multiply_with_a_short_ld(void)
{
    multiply(blas_on(gpu->a), 3);
}

static void multiply_in_another_context(void)
{
    cublasHandle_t handle = blas_on(gpu->a);
    cuCtxSetCurrent(gpus[1].context);
    multiply(handle, 4);
}

static void multiply_cold_in_steady_state(void)
{
    cublasHandle_t handle = blas_on(gpu->a);
    cuda_double_steady_state(true);
    multiply(handle, 4);
}

static void leave_tf32_on(void)
{
    cublasHandle_t handle = blas_on(gpu->a);
    cublasSetMathMode(handle, CUBLAS_TF32_TENSOR_OP_MATH);
    multiply(handle, 4);
}

static const struct misuse {
    void (*commit)(void);
    const char *complaint; /* NULL for a segmentation fault */
} misuses[] = {
    {touch_device_memory, NULL},
    {overrun, "past the end"},
    {misalign, "misaligned"},
    {pass_host_memory_to_the_gpu, "no device address"},
    {cross_the_edge_of_pinned_memory, "edge of pinned memory"},
    {call_without_context, "no current context"},
    {record_across_contexts, "event of another context"},
    {reach_without_peer_access, "without peer access"},
    {race, "races with"},
    {free_while_in_use, "frees memory that a queued"},
    {use_a_destroyed_stream, "destroyed stream"},
    {query_an_unrecorded_event, "never recorded"},
    {allocate_in_steady_state, "in steady state"},
    {copy_pageable_in_steady_state, "pageable memory may wait"},
    {copy_across_two_registrations, "crosses the edge"},
    {register_a_hole, "not host memory"},
    {unmap_registered_memory, "unmapped while it was registered"},
    {fork_with_registered_memory, "copy-on-write"},
    {leak, "leaked"},
    {call_a_bare_export, "old signature"},
    {ask_for_the_newest_signature, "signatures differ"},
    {multiply_on_stream_zero, "stream 0"},
    {multiply_with_a_short_ld, "leading dimension"},
    {multiply_in_another_context, "handle of another context"},
    {multiply_cold_in_steady_state, "first use of a library routine"},
    {leave_tf32_on, "TF32 was left on"},
};

static void expect_death(const struct misuse *misuse)
{
    int channel[2];
    assert_int_equal(pipe(channel), 0);
    const pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        dup2(channel[1], STDERR_FILENO);
        start(1);
        misuse->commit();
        _exit(0);
    }
    char complaint[512] = "";
    int status = 0;
    close(channel[1]);
    assert_true(read(channel[0], complaint, sizeof complaint - 1) >= 0);
    assert_int_equal(waitpid(child, &status, 0), child);
    close(channel[0]);
    assert_contains(complaint, misuse->complaint ? misuse->complaint : "");
    assert_true(WIFSIGNALED(status));
    assert_int_equal(WTERMSIG(status), misuse->complaint ? SIGABRT : SIGSEGV);
}

static void each_misuse_ends_the_process(void **state)
{
    (void)state;
    for (int i = 0; i < COUNT_OF(misuses); i++)
        expect_death(&misuses[i]);
}

static void work_runs_late_on_poisoned_memory(void **state)
{
    (void)state;
    start(1);
    pinned[0] = 1;
    pinned[1] = pinned[2] = 0;
    CUDA(cuMemcpyHtoDAsync(gpu->memory, pinned, 4, gpu->a));
    CUDA(cuMemcpyDtoHAsync(pinned + 1, gpu->memory, 8, gpu->a));
    pinned[0] = 2;
    assert_int_equal(pinned[1], 0);
    CUDA(cuStreamSynchronize(gpu->a));
    assert_int_equal(pinned[1], 2);
    assert_int_equal(pinned[2], UINT32_MAX);
}

/* Whether stream b got ahead while stream a was waited for. */
static bool overtakes(int seed)
{
    start(seed);
    pinned[0] = 0;
    CUDA(cuMemcpyDtoHAsync(pinned, gpu->memory, 4, gpu->b));
    for (int i = 0; i < 4; i++)
        CUDA(cuMemsetD32Async(gpu->memory + 4, 0, 1, gpu->a));
    CUDA(cuStreamSynchronize(gpu->a));
    return pinned[0] != 0;
}

static void the_seed_decides_the_order_of_streams(void **state)
{
    (void)state;
    int overtaken = 0;
    for (int seed = 0; seed < 20; seed++) {
        const bool first_time = overtakes(seed);
        assert_int_equal(overtakes(seed), first_time);
        overtaken += first_time;
    }
    assert_in_range(overtaken, 1, 19);
}

static void a_wait_keeps_what_the_event_captured(void **state)
{
    (void)state;
    start(1);
    CUDA(cuMemsetD32Async(gpu->memory, 7, WORDS, gpu->a));
    CUDA(cuEventRecord(gpu->event, gpu->a));
    CUDA(cuStreamWaitEvent(gpu->b, gpu->event, 0));
    CUDA(cuEventRecord(gpu->event, NULL));
    CUDA(cuMemcpyDtoHAsync(pinned, gpu->memory, BYTES, gpu->b));
    CUDA(cuStreamSynchronize(gpu->b));
    assert_int_equal(pinned[WORDS - 1], 7);
}

static void interleaved_columns_do_not_race(void **state)
{
    (void)state;
    start(1);
    for (int half = 0; half < 2; half++) {
        const CUDA_MEMCPY2D copy = {.srcMemoryType = CU_MEMORYTYPE_HOST,
                                    .srcHost = pinned,
                                    .srcPitch = 32,
                                    .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                                    .dstDevice = gpu->memory + 32 * (CUdeviceptr)half,
                                    .dstPitch = 64,
                                    .WidthInBytes = 32,
                                    .Height = 8};
        CUDA(cuMemcpy2DAsync(&copy, half ? gpu->a : gpu->b));
    }
    assert_int_equal(cuda_double_counts().operations, 0);
}

static void registrations_collide_within_a_page(void **state)
{
    (void)state;
    start(1);
    char *page = map_pages(1);
    CUDA(cuMemHostRegister(page, 8, 0));
    assert_int_equal(cuMemHostRegister(page + 64, 8, 0), CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
    CUDA(cuMemHostUnregister(page));
    munmap(page, BYTES);
}

static void a_crash_shows_late_and_lasts(void **state)
{
    (void)state;
    start(1);
    cuda_double_crash_after(0);
    CUDA(cuMemsetD32Async(gpu->memory, 0, 1, gpu->a));
    assert_int_equal(cuStreamSynchronize(gpu->a), CUDA_ERROR_ILLEGAL_ADDRESS);
    assert_int_equal(cuEventRecord(gpu->event, gpu->b), CUDA_ERROR_ILLEGAL_ADDRESS);
}

static void potrf_misses_nan_and_spoils_the_other_triangle(void **state)
{
    (void)state;
    start(1);
    struct {
        double a[4];
        int info;
    } host = {{4, 2, 2, NAN}, -1};
    char *device = device_pointer(gpu->memory);
    char host_workspace[256];
    cusolverDnHandle_t handle = NULL;
    cusolverDnParams_t params = NULL;
    CUDA(cusolverDnCreate(&handle));
    CUDA(cusolverDnSetStream(handle, gpu->a));
    CUDA(cusolverDnCreateParams(&params));
    CUDA(cuMemcpyHtoDAsync(gpu->memory, &host, sizeof host, gpu->a));
    CUDA(cusolverDnXpotrf(handle, params, CUBLAS_FILL_MODE_LOWER, 2, CUDA_R_64F, device, 2,
                          CUDA_R_64F, device + 256, 1024, host_workspace, sizeof host_workspace,
                          (int *)(device + sizeof host.a)));
    CUDA(cuMemcpyDtoHAsync(&host, gpu->memory, sizeof host, gpu->a));
    CUDA(cusolverDnDestroyParams(params));
    assert_int_equal(host.info, 0);
    assert_true(host.a[0] == 2 && host.a[1] == 1 && isnan(host.a[2]) && isnan(host.a[3]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_misuse_ends_the_process),
        cmocka_unit_test(work_runs_late_on_poisoned_memory),
        cmocka_unit_test(the_seed_decides_the_order_of_streams),
        cmocka_unit_test(a_wait_keeps_what_the_event_captured),
        cmocka_unit_test(interleaved_columns_do_not_race),
        cmocka_unit_test(registrations_collide_within_a_page),
        cmocka_unit_test(a_crash_shows_late_and_lasts),
        cmocka_unit_test(potrf_misses_nan_and_spoils_the_other_triangle),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
