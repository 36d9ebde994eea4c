/* Peak resident memory, mapped pages included, as the kernel counts it. */
#include "cli/dense.h"
#include "cli/run.h"

#include <math.h>

/* Large enough that both triangles would not fit. */
enum { N = 6400 };

/* Twice the identity, as a file full of holes: it takes no time, and this process stays small. */
static void save_large_matrix(const char *path)
{
    const double two = 2;
    FILE *file = npy_start(path, (struct dense){.rows = N, .cols = N, .type = 'd'});
    for (int i = 0; i < N; i++) {
        assert_int_equal(fwrite(&two, sizeof two, 1, file), 1);
        assert_int_equal(fseek(file, N * sizeof two, SEEK_CUR), 0);
    }
    assert_int_equal(fclose(file), 0);
}

static void a_solve_holds_one_triangle(void **state)
{
    (void)state;
    const double triangle = 8.0 * N * (N + 1) / 2;
    save_large_matrix("A.npy");
    for (int i = 0; i < 2; i++) {
        const struct outcome *outcome =
            run(1, "sluice solve A.npy -o x.npy --json %s", i ? "--threads 128" : "");
        assert_below(fabs(number_at(outcome, "logdet") - N * log(2)), 1e-8);
        assert_below(triangle, outcome->peak_bytes);
        assert_below(outcome->peak_bytes, 1.15 * triangle + 100e6);
    }
}

static double peak_for_tasks(int tasks)
{
    const struct outcome *outcome = run(1, "sluice bench tasks --repeat 1 --tasks %d", tasks);
    assert_succeeded(outcome);
    return outcome->peak_bytes;
}

static void the_runtime_does_not_grow_with_the_tasks(void **state)
{
    (void)state;
    const double few = peak_for_tasks(100000);
    assert_below(peak_for_tasks(2000000), few + 12e6);
}

int main(int argc, char *argv[])
{
    run_setup(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_solve_holds_one_triangle),
        cmocka_unit_test(the_runtime_does_not_grow_with_the_tasks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
