/* With the tile fixed, no bit of the results depends on the threads or the ranks. */
#include "cli/dense.h"
#include "cli/run.h"

struct results {
    struct dense x;
    double numbers[2];
};

static struct results solve(int ranks, int threads)
{
    const struct outcome *outcome =
        run(ranks, "sluice solve A.npy B.npy -o x.npy --json --tile 48 --threads %d", threads);
    assert_succeeded(outcome);
    assert_int_equal(number_at(outcome, "threads"), threads);
    return (struct results){dense_load("x.npy"),
                            {number_at(outcome, "backward_error"), number_at(outcome, "logdet")}};
}

static void results_have_the_same_bits(void **state)
{
    (void)state;
    const struct dense a = dense_positive('d', 401);
    const struct dense b = dense_random('d', 401, 3);
    dense_save("A.npy", a);
    dense_save("B.npy", b);
    const struct results serial = solve(1, 1);
    dense_solve(a, b);
    assert_below(dense_distance(serial.x, b), 1e-14);

    for (int ranks = 1; ranks <= ranks_or_one(4); ranks++) {
        for (int threads = ranks == 1 ? 2 : 1; threads <= 2; threads++) {
            const struct results other = solve(ranks, threads);
            assert_memory_equal(other.x.values, serial.x.values, sizeof *b.values * 401 * 3);
            assert_memory_equal(other.numbers, serial.numbers, sizeof serial.numbers);
            free(other.x.values);
        }
    }
    free(serial.x.values);
    free(a.values);
    free(b.values);
}

int main(int argc, char *argv[])
{
    run_setup(argc, argv);
    const struct CMUnitTest tests[] = {cmocka_unit_test(results_have_the_same_bits)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
