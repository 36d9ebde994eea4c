/* The shim on GPUs. It runs unchanged on the double and on hardware. */
#include "lapack/child.h"
#include "lapack/contract.h"
#include "lapack/samples.h"

#include <cuda.h>
#include <dlfcn.h>
#include <stdio.h>

enum { SKIP = 77 };

static void *driver(const char *name)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    __typeof__(cuGetProcAddress_v2) *look_up =
        library ? dlsym(library, "cuGetProcAddress_v2") : NULL;
    void *function = NULL;
    CUdriverProcAddressQueryResult found;
    if (look_up)
        look_up(name, &function, 12000, CU_GET_PROC_ADDRESS_LEGACY_STREAM, &found);
    require(function, "the NVIDIA driver is not installed");
    return function;
}

#define CU(name, ...) assert_int_equal(((__typeof__(name) *)driver(#name))(__VA_ARGS__), 0)

static void enter_gpu(void)
{
    CUdevice device = 0;
    CUcontext context = NULL;
    CU(cuInit, 0);
    CU(cuDeviceGet, &device, 0);
    CU(cuDevicePrimaryCtxRetain, &context, device);
    CU(cuCtxPushCurrent, context);
}

static size_t free_bytes(void)
{
    size_t bytes = 0;
    size_t total = 0;
    CU(cuMemGetInfo, &bytes, &total);
    return bytes;
}

/* Unless it gives them back, Sluice holds nearly all of the free bytes. */
static void allocate_between_calls(void)
{
    enter_gpu();
    const size_t at_first = free_bytes();
    for (int round = 0; round < 2; round++) {
        CUdeviceptr own = 0;
        factor_and_check(100);
        CU(cuMemAlloc, &own, at_first / 3);
        multiply_and_check(100, 1);
        CU(cuMemFree, own);
    }
}

static void the_program_can_allocate_right_after_a_call(void **state)
{
    (void)state;
    const struct outcome *outcome = RUN(allocate_between_calls, TAKE_ALL, "SLUICE_TILE=32");
    expect_calls(outcome, "dpotrf", 2, 0);
    expect_calls(outcome, "dgemm", 2, 0);
}

static void factor_large(void)
{
    factor_and_check(400);
    multiply_and_check(400, 1);
}

static void matrices_may_outgrow_the_gpus_memory(void **state)
{
    (void)state;
    const struct outcome *outcome = RUN(factor_large, TAKE_ALL, "SLUICE_GPU_MEMORY=1M");
    expect_calls(outcome, "dpotrf", 1, 0);
    expect_calls(outcome, "dgemm", 1, 0);
}

static void tiles_that_do_not_fit_are_forwarded(void **state)
{
    (void)state;
    const struct outcome *outcome =
        RUN(factor_large, TAKE_ALL, "SLUICE_GPU_MEMORY=1M", "SLUICE_TILE=390");
    expect_calls(outcome, "dpotrf", 0, 1);
    expect_calls(outcome, "dgemm", 0, 1);
}

static void factor_small(void)
{
    factor_and_check(50);
}

static void fork_between_calls(void)
{
    multiply_and_check(50, 1);
    in_a_fork(factor_small);
    multiply_and_check(50, 1);
}

static void a_child_goes_on_without_cuda(void **state)
{
    (void)state;
    const struct outcome *outcome = RUN(fork_between_calls, TAKE_ALL, "SLUICE_TILE=16");
    expect_calls(outcome, "dpotrf", 1, 0);
    expect_calls(outcome, "dgemm", 2, 0);
}

int main(void)
{
    if (RUN(enter_gpu, NULL)->status) {
        const char *required = getenv("SLUICE_TEST_REQUIRE_GPU");
        puts("No GPU is usable.");
        return required && strcmp(required, "1") == 0 ? EXIT_FAILURE : SKIP;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tiles_that_do_not_fit_are_forwarded), /* so the GPU is in use */
        CONTRACT_TESTS,
        cmocka_unit_test(the_program_can_allocate_right_after_a_call),
        cmocka_unit_test(matrices_may_outgrow_the_gpus_memory),
        cmocka_unit_test(a_child_goes_on_without_cuda),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
