/* Peak resident memory, mapped pages included, as the kernel counts it. */
#include "cli/dense.h"
#include "cli/run.h"

#include <math.h>
#include <unistd.h>

/* Large enough that both triangles would not fit. */
enum { N = 6400 };

/* As a file full of holes: it takes no time, and this process stays small. */
static void save_twice_the_identity(const char *path, int n)
{
    const double two = 2;
    remove(path); /* ext4 would write a replaced file out at once, each of its pieces apart */
    FILE *file = npy_start(path, (struct dense){.rows = n, .cols = n, .type = 'd'});
    for (int i = 0; i < n; i++) {
        assert_int_equal(fwrite(&two, sizeof two, 1, file), 1);
        assert_int_equal(fseek(file, n * (long)sizeof two, SEEK_CUR), 0);
    }
    assert_int_equal(fclose(file), 0);
}

static void a_solve_holds_one_triangle(void **state)
{
    (void)state;
    const double triangle = 8.0 * N * (N + 1) / 2;
    save_twice_the_identity("A.npy", N);
    for (int i = 0; i < 2; i++) {
        const struct outcome *outcome =
            run(1, "sluice solve A.npy -o x.npy --json %s", i ? "--threads 128" : "");
        assert_below(fabs(number_at(outcome, "logdet") - N * log(2)), 1e-8);
        assert_below(triangle, outcome->peak_bytes);
        assert_below(outcome->peak_bytes, 1.15 * triangle + 100e6);
    }
}

/* First A's triangle takes 52 MB, and then B, all zeros, takes 48 MB. */
static void a_solve_that_spills_stays_near_its_budget(void **state)
{
    (void)state;
    enum { ROWS = 300, COLUMNS = 20000 };
    FILE *file = npy_start("B.npy", (struct dense){.rows = ROWS, .cols = COLUMNS, .type = 'd'});
    assert_int_equal(fflush(file), 0);
    assert_int_equal(ftruncate(fileno(file), ftell(file) + 8L * ROWS * COLUMNS), 0);
    assert_int_equal(fclose(file), 0);

    const double bare = run(1, "sluice bench cholesky -n 500 --threads 2")->peak_bytes;
    const int orders[] = {3600, ROWS};
    for (int i = 0; i < 2; i++) {
        save_twice_the_identity("A.npy", orders[i]);
        const struct outcome *outcome =
            run(1, "sluice solve A.npy %s -o x.npy --json --threads 2 --host-memory 8M",
                i ? "B.npy" : "");
        assert_below(fabs(number_at(outcome, "logdet") - orders[i] * log(2)), 1e-8);
        assert_below(40e6, number_at(outcome, "peak_bytes.file"));
        assert_below(outcome->peak_bytes, bare + 0x1p23 + 16e6);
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
        cmocka_unit_test(a_solve_that_spills_stays_near_its_budget),
        cmocka_unit_test(the_runtime_does_not_grow_with_the_tasks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
