/* NVIDIA's own libraries load without a GPU, which lets us check the names that we look up. */
#include "support/test.h"

#include "device/cuda/libraries.h"

#include <cuda.h>

static void the_real_libraries_have_every_symbol(void **state)
{
    (void)state;
    struct cublas_library cublas;
    struct cusolver_library cusolver;
    const sluice_status status = cublas_load(CUDA_VERSION, &cublas);
    if (status && strstr(sluice_error_message(), "no cuBLAS"))
        skip();
    assert_ok(status);
    assert_ok(cusolver_load(&cublas, &cusolver));
    assert_fails(cublas_check(&cublas, CUBLAS_STATUS_ALLOC_FAILED, "gemm"), SLUICE_EDEVICE,
                 "out of memory");
}

static void a_driver_gets_no_cublas_newer_than_itself(void **state)
{
    (void)state;
    struct cublas_library cublas;
    if (cublas_load(12040, &cublas) == SLUICE_OK)
        assert_int_equal(cublas.release, 12);
    else
        assert_contains(sluice_error_message(), "CUDA 12 libraries to LD_LIBRARY_PATH");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_real_libraries_have_every_symbol),
        cmocka_unit_test(a_driver_gets_no_cublas_newer_than_itself),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
