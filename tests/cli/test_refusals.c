/* Bad input: one message that says what and where, one exit status, and no file harmed. */
#include "cli/dense.h"
#include "cli/run.h"

#include <glob.h>
#include <math.h>
#include <unistd.h>

enum { N = 150 };

static const struct outcome *assert_solve_refused(const char *arguments, int status,
                                                  const char *part)
{
    file_write("x.npy", "precious");
    const struct outcome *outcome =
        run(3, "sluice solve --method cholesky --tile 32 --json -o x.npy %s", arguments);
    assert_refused(outcome, status, part);

    char *content = file_read("x.npy", NULL);
    assert_string_equal(content, "precious");
    free(content);
    glob_t found;
    assert_int_equal(glob("*x.npy*", GLOB_PERIOD, NULL, &found), 0);
    assert_int_equal(found.gl_pathc, 1);
    globfree(&found);
    return outcome;
}

/* Save `matrix` with one element changed, counting from 1 as the messages do, and free it. */
static void save_with(const char *path, struct dense matrix, int row, int col, double complex value)
{
    *at(matrix, row - 1, col - 1) = value;
    dense_save(path, matrix);
    free(matrix.values);
}

static void asymmetry_is_located(void **state)
{
    (void)state;
    const struct dense a = dense_positive('d', N);
    *at(a, 139, 39) = 0.25;
    save_with("A.npy", a, 40, 140, 0.2501);
    assert_solve_refused("A.npy", 2,
                         "A.npy is not symmetric, as Cholesky requires: row 140, column 40 is "
                         "0.25, but row 40, column 140 is 0.2501");
}

static void asymmetry_is_not_hidden_by_larger_rows(void **state)
{
    (void)state;
    file_write("A.csv", "1e20,0,0\n0,1e-20,2e-21\n0,1e-21,1e-20\n");
    assert_solve_refused("A.csv", 2, "row 3, column 2 is 1e-21, but row 2, column 3 is 2e-21");
}

static void a_complex_matrix_must_be_hermitian(void **state)
{
    (void)state;
    const struct dense a = dense_positive('c', N);
    *at(a, 70, 69) = 0.5 * I;
    save_with("A.npy", a, 70, 71, 0.5 * I);
    assert_solve_refused("A.npy", 2, "not Hermitian, as Cholesky requires: row 71, column 70");
    save_with("A.npy", dense_positive('z', N), N, N, 200 + I);
    assert_solve_refused("A.npy", 2,
                         "row 150, column 150 is 200+1i, but the diagonal must be real");
}

static void nan_and_infinity_are_located(void **state)
{
    (void)state;
    save_with("A.npy", dense_positive('d', N), 100, 7, NAN);
    assert_solve_refused("A.npy", 2, "A.npy holds NaN: row 100, column 7");
    save_with("A.npy", dense_positive('s', N), 33, 149, -INFINITY);
    assert_solve_refused("A.npy", 2, "A.npy holds infinity: row 33, column 149 is -inf");
    save_with("A.npy", dense_positive('d', N), 90, 90, INFINITY);
    assert_solve_refused("A.npy", 2, "A.npy holds infinity: row 90, column 90");
    save_with("A.npy", dense_positive('d', N), 1, 1, N);
    save_with("B.npy", dense_random('z', N, 2), N, 2, NAN);
    assert_solve_refused("A.npy B.npy", 2, "B.npy holds NaN: row 150, column 2");
}

static void an_indefinite_matrix_is_a_failure_of_the_mathematics(void **state)
{
    (void)state;
    save_with("A.npy", dense_positive('d', N), 101, 101, -1);
    assert_contains(assert_solve_refused("A.npy", 1, "not positive definite")->err, "101");
}

static void an_overflowed_solution_is_no_success(void **state)
{
    (void)state;
    file_write("A.csv", "1e-200\n");
    file_write("b.csv", "1e200\n");
    assert_solve_refused("A.csv b.csv", 1, "overflows double precision at row 1, column 1");
}

static void damaged_and_missing_files_are_named(void **state)
{
    (void)state;
    save_with("A.npy", dense_positive('d', N), 1, 1, N);
    assert_int_equal(truncate("A.npy", 8 * N * N), 0);
    assert_contains(assert_solve_refused("A.npy", 2, "A.npy")->err, "truncated");
    assert_solve_refused("absent.npy", 2, "absent.npy");
}

static void mismatched_shapes_are_shown(void **state)
{
    (void)state;
    file_write("A.csv", "2,1\n1,2\n");
    file_write("tall.csv", "1,2\n3,4\n5,6\n");
    assert_solve_refused("tall.csv", 2, "A must be square, but tall.csv is 3 x 2");
    assert_solve_refused("A.csv tall.csv", 2, "A.csv is 2 x 2 and tall.csv is 3 x 2");
}

static void no_slip_overwrites_an_input(void **state)
{
    (void)state;
    file_write("A.txt", "4\n");
    assert_refused(run(2, "sluice solve --trace A.txt b.csv"), 2, "A.txt, which is no trace");
    assert_refused(run(2, "sluice solve A.txt -o ./A.txt"), 2, "would overwrite A");
    char *content = file_read("A.txt", NULL);
    assert_string_equal(content, "4\n");
    free(content);
    for (int twice = 0; twice < 2; twice++)
        assert_succeeded(run(1, "sluice solve A.txt --trace again.json"));
}

static void doubtful_input_gets_a_warning(void **state)
{
    (void)state;
    file_write("A.mtx", "%%MatrixMarket matrix array real general\n1 1\n3.00");
    assert_contains(run(2, "sluice solve A.mtx")->err, "warning: A.mtx has no line ending");
    file_write("A.csv", "1,1\n1,1.0000000000000004\n");
    file_write("b.csv", "1\n2\n");
    assert_contains(run(2, "sluice solve A.csv b.csv")->err, "X cannot be trusted");
}

static void the_output_path_is_checked_before_the_input_is_read(void **state)
{
    (void)state;
    assert_refused(run(2, "sluice solve absent.npy -o nowhere/x.npy"), 2, "nowhere/x.npy");
}

static void results_that_cannot_be_printed_are_an_error(void **state)
{
    (void)state;
    file_write("A.csv", "2\n");
    assert_refused(run(2, "sluice solve A.csv > /dev/full"), 3, "No space left on device");
    assert_refused(run(1, "sluice solve A.csv --trace trace.json >&-"), 3, "standard output");
}

int main(int argc, char *argv[])
{
    run_setup(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(asymmetry_is_located),
        cmocka_unit_test(asymmetry_is_not_hidden_by_larger_rows),
        cmocka_unit_test(a_complex_matrix_must_be_hermitian),
        cmocka_unit_test(nan_and_infinity_are_located),
        cmocka_unit_test(an_indefinite_matrix_is_a_failure_of_the_mathematics),
        cmocka_unit_test(an_overflowed_solution_is_no_success),
        cmocka_unit_test(damaged_and_missing_files_are_named),
        cmocka_unit_test(mismatched_shapes_are_shown),
        cmocka_unit_test(no_slip_overwrites_an_input),
        cmocka_unit_test(doubtful_input_gets_a_warning),
        cmocka_unit_test(the_output_path_is_checked_before_the_input_is_read),
        cmocka_unit_test(results_that_cannot_be_printed_are_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
