/* The Harwell-Boeing matrices in $SLUICE_TEST_DATA/mtx, against the answers listed there. */
#include "cli/dense.h"
#include "cli/run.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>

static char folder[PATH_MAX];

/* A number from the row of `name` in a table, counting columns from 0. */
static double listed(const char *table_name, const char *name, int column)
{
    char path[PATH_MAX + 16];
    snprintf(path, sizeof path, "%s/mtx/%s", folder, table_name);
    char *table = file_read(path, NULL);
    const char *field = strstr(table, name);
    require(field, "%s is not listed", name);
    for (int i = 0; i < column; i++)
        field += strcspn(field, ",") + 1;
    const double number = strtod(field, NULL);
    free(table);
    return number;
}

static const struct outcome *solve(const char *name, const char *method, const char *rest)
{
    return run(3, "DATA='%s/mtx'; sluice solve \"$DATA/%s.mtx\" --json --method %s %s", folder,
               name, method, rest);
}

/* The first of the methods is the one that `auto` must choose. */
static void assert_solved_by_each(const char *name, double logdet, const char *const methods[],
                                  const char *options)
{
    for (int i = 0; methods[i]; i++) {
        const struct outcome *outcome = solve(name, i ? methods[i] : "auto", options);
        assert_succeeded(outcome);
        assert_string_equal(text_at(outcome, "method"), methods[i]);
        assert_int_equal(occurrences(outcome->err, "\n"), !i && strcmp(methods[i], "lu") == 0);
        assert_int_equal(number_at(outcome, "ranks"), ranks_or_one(3));
        assert_int_equal(number_at(outcome, "gpus") > 0, has_double());
        assert_below(number_at(outcome, "backward_error"), 1e-14);
        assert_below(fabs(number_at(outcome, "logdet") - logdet), 1e-9 * (1 + fabs(logdet)));
    }
}

static void positive_definite_matrices_solve(void **state)
{
    (void)state;
    static const char *const methods[] = {"cholesky", "lu", "qr", NULL};
    static const char *const cases[][2] = {
        {"bcsstk03", "--tile 32"}, {"lund_a", "--tile 32"}, {"494_bus", ""}, {"1138_bus", ""}};
    for (int i = 0; i < 4; i++)
        assert_solved_by_each(cases[i][0], listed("LOGDET.csv", cases[i][0], 2), methods,
                              cases[i][1]);
    assert_solved_by_each("c", log(42 - 5 - 9), methods, ""); /* its last row's Schur complement */
}

static void other_regular_matrices_solve(void **state)
{
    (void)state;
    static const char *const methods[] = {"lu", "qr", NULL};
    static const char *const names[] = {"west0479", "orsirr_1", "young1c"};
    for (int i = 0; i < 3; i++)
        assert_solved_by_each(names[i], listed("LOGDET.csv", names[i], 2), methods, "");
    /* It is symmetric and indefinite. LAPACK's dsyev gives eigenvalues whose product is +-44. */
    assert_solved_by_each("bcspwr03", log(44), methods, "--tile 32");
    assert_refused(solve("bcspwr03", "cholesky", ""), 1, "not positive definite");
    assert_refused(solve("west0479", "cholesky", ""), 2, "not symmetric");
}

static void least_squares_problems_solve(void **state)
{
    (void)state;
    static const char *const names[] = {"illc1033", "well1850"};
    for (int i = 0; i < 2; i++) {
        char rest[64];
        snprintf(rest, sizeof rest, "\"$DATA/%s_rhs1.mtx\" -o x.npy", names[i]);
        const struct outcome *outcome = solve(names[i], "auto", rest);
        assert_succeeded(outcome);
        assert_string_equal(outcome->err, "");
        const struct dense x = dense_load("x.npy");
        const double residual = number_at(outcome, "residual_norm");
        assert_below(fabs(residual / listed("LSQ.csv", names[i], 2) - 1), 1e-8);
        assert_below(fabs(dense_norm(x) / listed("LSQ.csv", names[i], 3) - 1), 1e-8);
        free(x.values);
    }
}

/* Each of its rows holds two ones. */
static void ash219_gives_halves(void **state)
{
    (void)state;
    assert_below(number_at(solve("ash219", "auto", "-o x.npy"), "residual_norm"), 1e-13);
    const struct dense x = dense_load("x.npy");
    assert_int_equal(x.rows, 85);
    for (int i = 0; i < x.rows; i++)
        assert_below(cabs(x.values[i] - 0.5), 1e-14);
    free(x.values);
}

/* A skew-symmetric matrix of odd order is singular. Rounding decides if LU meets an exact zero. */
static void a_singular_matrix_is_not_passed_off_as_solved(void **state)
{
    (void)state;
    const struct outcome *outcome = solve("rza", "auto", "");
    assert_in_range(outcome->status, 0, 1);
    assert_contains(outcome->err, outcome->status ? "column 3" : "X cannot be trusted");
    assert_refused(solve("rza", "qr", ""), 1, "column 3");
}

int main(int argc, char *argv[])
{
    const char *data = getenv("SLUICE_TEST_DATA");
    if (!data || !realpath(data, folder)) {
        puts("skipped: SLUICE_TEST_DATA does not name the folder of reference data");
        return 77;
    }
    run_setup(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(positive_definite_matrices_solve),
        cmocka_unit_test(other_regular_matrices_solve),
        cmocka_unit_test(least_squares_problems_solve),
        cmocka_unit_test(ash219_gives_halves),
        cmocka_unit_test(a_singular_matrix_is_not_passed_off_as_solved),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
