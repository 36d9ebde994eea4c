/* Singular and ill-conditioned systems: an error or a warning where it is due, and only there. */
#include "cli/dense.h"
#include "cli/run.h"

#include <math.h>
#include <unistd.h>

/* Solve with ones on the right, and free A. */
static const struct outcome *solve(struct dense a, const char *options)
{
    dense_save("A.npy", a);
    free(a.values);
    remove("x.npy");
    const struct outcome *outcome =
        run(3, "sluice solve A.npy -o x.npy --json --tile 16 %s", options);
    assert_int_equal(access("x.npy", F_OK) == 0, outcome->status == 0);
    return outcome;
}

static struct dense hilbert(char type, int n)
{
    const struct dense a = dense_random(type, n, n);
    for (int col = 0; col < n; col++)
        for (int row = 0; row < n; row++)
            *at(a, row, col) = 1.0 / (row + col + 1);
    return a;
}

static void a_zero_pivot_names_its_column(void **state)
{
    (void)state;
    for (int i = 0; i < 2; i++) {
        const struct dense a = dense_random('d', 60, 60);
        for (int row = 0; row < a.rows; row++)
            *at(a, row, 41) = 0;
        assert_refused(solve(a, i ? "--method lu" : "--quiet --precision mixed"), 1, "column 42");
    }
}

static void a_dependent_column_or_row_is_named(void **state)
{
    (void)state;
    const struct dense tall = dense_random('z', 90, 40);
    for (int row = 0; row < tall.rows; row++)
        *at(tall, row, 36) = *at(tall, row, 2) - 3 * *at(tall, row, 20);
    assert_refused(solve(tall, ""), 1, "column 37");

    const struct dense wide = dense_random('s', 40, 90);
    for (int col = 0; col < wide.cols; col++)
        *at(wide, 18, col) = 2 * *at(wide, 5, col);
    assert_refused(solve(wide, ""), 1, "row 19");
}

static void assert_distrusted(const struct outcome *outcome)
{
    assert_succeeded(outcome);
    assert_int_equal(occurrences(outcome->err, "warning: A is ill-conditioned"), 1);
    assert_contains(outcome->err, "X cannot be trusted");
}

static void hilbert_matrices_get_the_warning_once_no_digit_is_left(void **state)
{
    (void)state;
    assert_distrusted(solve(hilbert('d', 12), "--method cholesky"));
    assert_distrusted(solve(hilbert('d', 40), "--quiet"));
    assert_distrusted(solve(hilbert('c', 8), "--method lu"));

    const struct outcome *outcome = solve(hilbert('d', 8), "");
    assert_string_equal(outcome->err, "");
    const double exact = 3.3872791095e10; /* from the inverse's integer elements */
    assert_below(fabs(number_at(outcome, "condition") / exact - 1), 0.01);
}

/* X is of ordinary size and the residual is tiny, so only the condition can tell. */
static void a_nearly_singular_consistent_system_gets_the_warning(void **state)
{
    (void)state;
    for (int i = 0; i < 2; i++) {
        const struct dense a = dense_random('d', 100, 100);
        for (int row = 0; row < a.rows; row++) {
            *at(a, row, 0) = 1;
            *at(a, row, 70) = *at(a, row, 3) / 3 + *at(a, row, 50) / 7;
        }
        assert_distrusted(solve(a, i ? "--precision mixed" : ""));
    }
}

/* All pivots are 1, no row is small, and this X even comes out right. */
static void the_warning_needs_no_small_pivot(void **state)
{
    (void)state;
    const struct dense a = dense_random('d', 60, 60);
    for (int col = 0; col < a.cols; col++)
        for (int row = 0; row < a.rows; row++)
            *at(a, row, col) = (row == col) - (row < col);
    assert_distrusted(solve(a, ""));
}

/* Kahan's matrix has no small diagonal element, so QR finds no dependent column. */
static void least_squares_gets_the_warning(void **state)
{
    (void)state;
    const struct dense a = dense_random('d', 120, 100);
    for (int col = 0; col < a.cols; col++)
        for (int row = 0; row < a.rows; row++)
            *at(a, row, col) = row > col ? 0 : pow(sin(1.2), row) * (row == col ? 1 : -cos(1.2));
    const struct dense mixing = dense_positive('d', a.rows);
    struct dense mixed = dense_product(mixing, a);
    mixed.type = 'd';
    assert_distrusted(solve(mixed, ""));
    free(a.values);
    free(mixing.values);
}

static void bad_scaling_alone_is_no_cause_for_alarm(void **state)
{
    (void)state;
    static const struct {
        const char *method;
        int row_step, col_step; /* in bits */
    } cases[] = {{"cholesky", 8, 8}, {"lu", 12, 0}, {"lu", 0, 12}, {"qr", 0, 12}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const struct dense a = dense_positive('d', 50);
        for (int col = 0; col < a.cols; col++)
            for (int row = 0; row < a.rows; row++)
                *at(a, row, col) *= exp2(row % 7 * cases[i].row_step + col % 7 * cases[i].col_step);
        char options[32];
        snprintf(options, sizeof options, "--method %s", cases[i].method);
        const struct outcome *outcome = solve(a, options);
        assert_below(1e20, number_at(outcome, "condition"));
        assert_string_equal(outcome->err, "");
    }
}

/* The solution is near (1, 1), but the first row's scale misleads the pivoting into (0, 1). */
static void scaling_that_does_harm_gets_the_warning(void **state)
{
    (void)state;
    file_write("A.csv", "2,1e20\n1,1\n");
    file_write("b.csv", "1e20\n2\n");
    assert_distrusted(run(2, "sluice solve A.csv b.csv"));
}

static void a_fit_of_powers_is_no_cause_for_alarm(void **state)
{
    (void)state;
    const struct dense a = dense_random('d', 200, 4);
    for (int col = 0; col < a.cols; col++)
        for (int row = 0; row < a.rows; row++)
            *at(a, row, col) = pow(1e5 * row, col);
    const struct outcome *outcome = solve(a, "");
    assert_below(1e20, number_at(outcome, "condition"));
    assert_string_equal(outcome->err, "");
}

static void mixed_precision_falls_back_and_says_so(void **state)
{
    (void)state;
    const struct outcome *outcome = solve(hilbert('d', 10), "--precision mixed");
    assert_string_equal(text_at(outcome, "method"), "cholesky");
    assert_string_equal(text_at(outcome, "precision"), "full");
    assert_below(number_at(outcome, "backward_error"), 1e-15);
    assert_int_equal(occurrences(outcome->err, "\n"), 1);
    assert_contains(outcome->err, "fell back to double precision");
}

static void nan_and_infinity_cause_no_second_try(void **state)
{
    (void)state;
    struct dense a = dense_positive('d', 100);
    *at(a, 0, 1) = NAN;
    assert_refused(solve(a, ""), 2, "A.npy holds NaN: row 1, column 2");
    a = dense_positive('d', 100);
    *at(a, 50, 97) = INFINITY;
    assert_refused(solve(a, ""), 2, "A.npy holds infinity: row 51, column 98");
    for (int rows = 100; rows >= 60; rows -= 40) {
        a = dense_random('d', rows, 100);
        *at(a, 50, 97) = NAN;
        assert_refused(solve(a, ""), 2, "A.npy holds NaN: row 51, column 98");
    }
}

int main(int argc, char *argv[])
{
    run_setup(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_zero_pivot_names_its_column),
        cmocka_unit_test(a_dependent_column_or_row_is_named),
        cmocka_unit_test(hilbert_matrices_get_the_warning_once_no_digit_is_left),
        cmocka_unit_test(a_nearly_singular_consistent_system_gets_the_warning),
        cmocka_unit_test(the_warning_needs_no_small_pivot),
        cmocka_unit_test(least_squares_gets_the_warning),
        cmocka_unit_test(bad_scaling_alone_is_no_cause_for_alarm),
        cmocka_unit_test(scaling_that_does_harm_gets_the_warning),
        cmocka_unit_test(a_fit_of_powers_is_no_cause_for_alarm),
        cmocka_unit_test(mixed_precision_falls_back_and_says_so),
        cmocka_unit_test(nan_and_infinity_cause_no_second_try),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
