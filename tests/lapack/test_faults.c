/* GPUs that fail during a call, which only the double can arrange. */
#include "cuda_double/control.h"
#include "lapack/child.h"
#include "lapack/samples.h"

static double beta;

static void crash_in_the_second_product(void)
{
    multiply_and_check(40, beta);
    cuda_double_crash_after(30);
    multiply_and_check(40, beta);
    multiply_and_check(40, beta);
}

static void a_product_that_only_writes_is_done_again(void **state)
{
    (void)state;
    beta = 0;
    const struct outcome *outcome = RUN(crash_in_the_second_product, TAKE_ALL, "SLUICE_TILE=8");
    expect_calls(outcome, "dgemm", 1, 2);
    assert_contains(outcome->text, "calls are left to the real library from now on");
}

static void a_half_overwritten_input_ends_the_program(void **state)
{
    (void)state;
    beta = 1;
    const struct outcome *outcome = RUN(crash_in_the_second_product, TAKE_ALL, "SLUICE_TILE=8");
    assert_contains(outcome->text, "the program cannot go on");
    assert_int_equal(outcome->status, 3);
}

static void factor_on_the_gpu(void)
{
    factor_and_check(40);
    const int64_t before = cuda_double_counts().launches;
    factor_and_check(40);
    assert_true(cuda_double_counts().launches - before >= 35);
}

static void the_gpu_does_the_work_again_after_a_rest(void **state)
{
    (void)state;
    expect_calls(RUN(factor_on_the_gpu, TAKE_ALL, "SLUICE_TILE=8"), "dpotrf", 2, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_product_that_only_writes_is_done_again),
        cmocka_unit_test(a_half_overwritten_input_ends_the_program),
        cmocka_unit_test(the_gpu_does_the_work_again_after_a_rest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
