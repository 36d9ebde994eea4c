/* What only the double can arrange or count: GPUs that fail during a call, and who uses them. */
#include "cuda_double/control.h"
#include "lapack/child.h"
#include "lapack/samples.h"

#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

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

/* Each process answers whether it used the GPU, and keeps its flow until the line closes. */
static void factor_in_six_processes(void)
{
    enum { PROCESSES = 6 };
    int answers[2] = {0};
    int line[2] = {0};
    int users = 0;
    assert_true(pipe(answers) == 0 && pipe(line) == 0);
    for (int i = 0; i < PROCESSES; i++) {
        bool uses_gpu = false;
        if (fork() == 0) {
            close(line[1]);
            factor_and_check(20);
            uses_gpu = cuda_double_counts().launches > 0;
            _exit(write(answers[1], &uses_gpu, 1) != 1 || read(line[0], &uses_gpu, 1) != 0);
        }
        assert_int_equal(read(answers[0], &uses_gpu, 1), 1);
        users += uses_gpu;
    }
    close(line[1]);
    for (int status = 0; wait(&status) > 0;)
        assert_int_equal(status, 0);
    printf("%d use the GPU\n", users);
}

static void four_processes_at_most_open_a_gpu(void **state)
{
    (void)state;
    char machine[48]; /* so that no other test's double has the same GPU */
    snprintf(machine, sizeof machine, "CUDA_DOUBLE_MACHINE=%d", (int)getpid());
    assert_string_equal(RUN(factor_in_six_processes, TAKE_ALL, "SLUICE_TILE=8", machine)->text,
                        "4 use the GPU\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_product_that_only_writes_is_done_again),
        cmocka_unit_test(a_half_overwritten_input_ends_the_program),
        cmocka_unit_test(the_gpu_does_the_work_again_after_a_rest),
        cmocka_unit_test(four_processes_at_most_open_a_gpu),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
