/* Systems that sluice solve must solve, against LAPACK. */
#include "cli/dense.h"
#include "cli/run.h"

#include <math.h>
#include <sys/stat.h>

/* Compare the latest run's x.npy and results with LAPACK's, and free both matrices. */
static void assert_solved(const struct outcome *outcome, struct dense a, struct dense b, char type)
{
    const double bound = type == 's' || type == 'c' ? 5e-6 : 1e-14;
    assert_succeeded(outcome);
    assert_string_equal(outcome->err, "");
    const struct dense x = dense_load("x.npy");
    assert_int_equal(x.type, type);
    assert_int_equal(x.is_vector, b.is_vector);

    const double logdet = dense_solve(a, b);
    assert_below(dense_distance(x, b), bound);
    assert_below(number_at(outcome, "backward_error"), bound);
    assert_below(fabs(number_at(outcome, "logdet") - logdet), bound * (1 + logdet));
    assert_int_equal(remove("x.npy"), 0);
    free(x.values);
    free(a.values);
    free(b.values);
}

static const struct outcome *solve(int ranks, struct dense a, struct dense b, const char *options)
{
    dense_save("A.npy", a);
    dense_save("B.npy", b);
    return run(ranks, "sluice solve A.npy B.npy -o x.npy --json %s", options);
}

static const struct outcome *solve_random(int ranks, char type, int n, int columns,
                                          const char *options)
{
    const struct dense a = dense_positive(type, n);
    const struct dense b = dense_random(type, n, columns);
    const struct outcome *outcome = solve(ranks, a, b, options);
    assert_solved(outcome, a, b, type);
    assert_int_equal(number_at(outcome, "ranks"), ranks_or_one(ranks));
    return outcome;
}

static void all_four_types_solve_with_a_ragged_last_tile(void **state)
{
    (void)state;
    for (const char *type = "sdcz"; *type; type++) {
        const struct outcome *outcome = solve_random(2, *type, 150, 3, "--tile 64");
        assert_int_equal(number_at(outcome, "tile"), 64);
        assert_int_equal(number_at(outcome, "gpus") > 0, has_double());
        assert_int_equal(number_at(outcome, "bytes.to_gpu") > 0, has_double());
        assert_int_equal(number_at(outcome, "peak_bytes.gpu") > 0, has_double());
        assert_int_equal(number_at(outcome, "bytes.network") > 0, ranks_or_one(2) > 1);
    }
}

static void empty_and_tiny_systems_solve_although_ranks_own_nothing(void **state)
{
    (void)state;
    solve_random(3, 'd', 0, 1, "");
    solve_random(4, 'd', 1, 1, "");
    solve_random(2, 'd', 5, 0, "");
}

static void many_small_tiles_solve_for_fifty_right_hand_sides(void **state)
{
    (void)state;
    const struct outcome *outcome = solve_random(4, 'd', 378, 50, "--tile 19 --method cholesky");
    const double triangle = 8.0 * 378 * 378 / 2;
    const double flops = 378.0 * 378 * (378 / 3.0 + 2 * 50);
    assert_below(fabs(number_at(outcome, "gflops") * number_at(outcome, "seconds") * 1e9 - flops),
                 1.0);
    /* The 2 x 2 grid sends each tile of the factor at most twice, and the solve little more. */
    assert_below(number_at(outcome, "bytes.network"), 8 * triangle);
}

static void the_type_follows_both_files(void **state)
{
    (void)state;
    static const char *const cases[] = {"sdd", "dcz", "csc"}; /* A, B and X */
    for (int i = 0; i < 3; i++) {
        const struct dense a = dense_positive(cases[i][0], 40);
        struct dense b = dense_random(cases[i][1], 40, 1);
        b.is_vector = true;
        assert_solved(solve(1, a, b, ""), a, b, cases[i][2]);
    }
}

static void b_defaults_to_ones_and_a_may_come_from_a_pipe(void **state)
{
    (void)state;
    const struct dense a = dense_positive('s', 60);
    struct dense b = dense_random('s', 60, 1);
    b.is_vector = true;
    for (int i = 0; i < b.rows; i++)
        b.values[i] = 1;
    dense_save("A.npy", a);
    assert_solved(run_fed(3, "A.npy", "sluice solve - -o x.npy --tile 16 --json"), a, b, 's');
}

static void text_flows_through_named_pipes_and_standard_output(void **state)
{
    (void)state;
    file_write("A.csv", "4,2\n2,10\n");
    file_write("b.txt", "8\n22\n");
    assert_int_equal(mkfifo("pipe", 0600), 0);
    const struct outcome *outcome = run(2, "mkdir writer 2> /dev/null && (gzip < A.csv > pipe &); "
                                           "sluice solve pipe b.txt -o -");
    assert_succeeded(outcome);
    char *next = NULL;
    assert_below(fabs(strtod(outcome->out, &next) - 1), 1e-15);
    assert_below(fabs(strtod(next, &next) - 2), 1e-15);
    assert_string_equal(next, "\n");
    assert_int_equal(occurrences(outcome->err, "backward error"), 1);
}

/* The rows differ in scale by up to 1e12, and one pair has cancelled to noise of either sign. */
static void asymmetry_from_rounding_is_accepted_at_any_scale(void **state)
{
    (void)state;
    for (const char *type = "sz"; *type; type++) {
        const double noise = *type == 's' ? 1e-6 : 1e-10; /* as a computed inverse may have */
        const struct dense a = dense_positive(*type, 140);
        const struct dense b = dense_random(*type, 140, 1);
        *at(a, 135, 3) = noise;
        *at(a, 3, 135) = -noise;
        *at(a, 7, 7) += noise * I;
        for (int col = 0; col < a.cols; col++)
            for (int row = 0; row < a.rows; row++)
                *at(a, row, col) *= pow(10, row % 7 + col % 7) * (row < col ? 1 + noise : 1);
        const struct outcome *outcome = solve(2, a, b, "--method cholesky");
        assert_succeeded(outcome);
        assert_below(number_at(outcome, "backward_error"), 10 * noise);
        free(a.values);
        free(b.values);
    }
}

/* The factor never sees the upper triangle, so its noise makes an error well above rounding. */
static void the_backward_error_is_that_of_the_original_matrix(void **state)
{
    (void)state;
    const struct dense a = dense_positive('c', 150);
    const struct dense b = dense_random('z', 150, 140);
    *at(a, 2, 149) += 0x1p-10;
    for (int i = 0; i < 2; i++) {
        const struct outcome *outcome =
            solve(3, a, b, i ? "--method cholesky --tile 50 -q" : "--method cholesky --tile 145");
        assert_succeeded(outcome);
        const struct dense x = dense_load("x.npy");
        const double expected = dense_backward_error(a, b, x);
        assert_below(1e-8, expected);
        assert_below(fabs(number_at(outcome, "backward_error") / expected - 1), 1e-6);
        assert_int_equal(occurrences(outcome->err, "warning: the backward error"), 1);
        free(x.values);
    }
    free(a.values);
    free(b.values);
}

static void a_check_that_overflows_gives_null_and_a_warning(void **state)
{
    (void)state;
    file_write("huge.csv", "1.5e308,1e308\n1e308,1.5e308\n");
    const struct outcome *outcome = run(1, "sluice solve huge.csv --json");
    assert_succeeded(outcome);
    assert_true(json_is_null(json_object_get(outcome->json, "backward_error")));
    assert_contains(outcome->err, "could not be checked");
}

int main(int argc, char *argv[])
{
    run_setup(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_four_types_solve_with_a_ragged_last_tile),
        cmocka_unit_test(empty_and_tiny_systems_solve_although_ranks_own_nothing),
        cmocka_unit_test(many_small_tiles_solve_for_fifty_right_hand_sides),
        cmocka_unit_test(the_type_follows_both_files),
        cmocka_unit_test(b_defaults_to_ones_and_a_may_come_from_a_pipe),
        cmocka_unit_test(text_flows_through_named_pipes_and_standard_output),
        cmocka_unit_test(asymmetry_from_rounding_is_accepted_at_any_scale),
        cmocka_unit_test(the_backward_error_is_that_of_the_original_matrix),
        cmocka_unit_test(a_check_that_overflows_gives_null_and_a_warning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
