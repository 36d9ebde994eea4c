/* Every method, shape and precision of sluice solve, and the choice among them, against LAPACK. */
#include "cli/dense.h"
#include "cli/run.h"

#include <math.h>

enum { KIB = 1024 };

/* Its condition number is small, but its large elements are off the diagonal, so LU must pivot. */
static struct dense general(char type, int rows, int cols)
{
    const struct dense a = dense_random(type, rows, cols);
    const int shorter = rows < cols ? rows : cols;
    for (int i = 0; i < shorter; i++)
        *at(a, (i + shorter / 3 + 1) % shorter, i) = ceil(2 * sqrt(shorter));
    return a;
}

static void assert_residual_norm(const struct outcome *outcome, struct dense a, struct dense b,
                                 struct dense x, double bound)
{
    const struct dense fitted = dense_product(a, x);
    const double size = dense_norm(b);
    assert_below(fabs(number_at(outcome, "residual_norm") - dense_distance(fitted, b) * size),
                 bound * (1 + size));
    free(fitted.values);
}

/* Solve for random right-hand sides, compare with LAPACK, and free A. */
static const struct outcome *solve(int ranks, struct dense a, int columns, const char *method,
                                   const char *options)
{
    const double bound = strchr("sc", a.type) ? 2e-5 : 1e-12;
    const struct dense b = dense_random(a.type, a.rows, columns);
    dense_save("A.npy", a);
    dense_save("B.npy", b);
    const struct outcome *outcome =
        run(ranks, "sluice solve A.npy B.npy -o x.npy --json %s", options);
    assert_succeeded(outcome);
    assert_int_equal(occurrences(outcome->err, "warning"), 0);
    assert_string_equal(text_at(outcome, "method"), method);
    assert_int_equal(number_at(outcome, "m"), a.rows);
    assert_int_equal(number_at(outcome, "n"), a.cols);
    assert_int_equal(json_object_get(outcome->json, "logdet") != NULL, a.rows == a.cols);

    const struct dense x = dense_load("x.npy");
    const struct dense expected = dense_fit(a, b);
    assert_int_equal(x.type, a.type);
    assert_below(dense_distance(x, expected), bound);
    if (a.rows <= a.cols)
        assert_below(number_at(outcome, "backward_error"), bound / 10);
    if (strcmp(method, "qr") == 0)
        assert_residual_norm(outcome, a, b, x, bound);
    assert_int_equal(remove("x.npy"), 0);
    free(x.values);
    free(expected.values);
    free(a.values);
    free(b.values);
    return outcome;
}

static void assert_one_line(const struct outcome *outcome, const char *part)
{
    require(occurrences(outcome->err, "\n") == 1, "not one line: '%s'", outcome->err);
    assert_contains(outcome->err, part);
}

static void lu_solves_unsymmetric_systems_of_all_types(void **state)
{
    (void)state;
    for (const char *type = "sdcz"; *type; type++) {
        const struct dense a = general(*type, 110, 110);
        const struct square_facts facts = dense_facts(a);
        const struct outcome *outcome = solve(3, a, 3, "lu", "--tile 32");
        assert_one_line(outcome, strchr("sd", *type) ? "A.npy is not symmetric, so LU is used"
                                                     : "A.npy is not Hermitian, so LU is used");
        assert_string_equal(text_at(outcome, "precision"), "full");
        assert_below(fabs(number_at(outcome, "logdet") / facts.logdet - 1), 1e-6);
        assert_below(number_at(outcome, "condition"), 1.001 * facts.condition);
        assert_below(facts.condition / 5, number_at(outcome, "condition"));
        assert_int_equal(number_at(outcome, "bytes.to_gpu") > 0, has_double());
    }
}

static void qr_solves_every_shape(void **state)
{
    (void)state;
    assert_string_equal(solve(3, general('d', 230, 70), 40, "qr", "--tile 32")->err, "");
    assert_string_equal(solve(3, general('z', 70, 230), 3, "qr", "--tile 32")->err, "");
    solve(2, general('c', 150, 20), 1, "qr", "--method qr");
    solve(2, general('s', 20, 150), 1, "qr", "--method qr");
    solve(2, general('d', 90, 90), 2, "qr", "--method qr --tile 32");
}

/* Neither flaw lies where the first look falls, so each costs a try of Cholesky. */
static void what_cholesky_cannot_do_goes_to_lu(void **state)
{
    (void)state;
    struct dense a = dense_positive('d', 200);
    *at(a, 101, 101) *= -1;
    assert_one_line(solve(3, a, 2, "lu", "--tile 32"), "is not positive definite, so LU is used");
    a = dense_positive('z', 200);
    *at(a, 101, 101) *= -1;
    solve(2, a, 2, "lu", "--tile 64 --precision mixed");

    a = dense_positive('d', 200);
    *at(a, 101, 33) += 1;
    assert_string_equal(solve(3, a, 2, "lu", "--tile 32 --quiet")->err, "");
    a = dense_positive('d', 200);
    *at(a, 33, 101) += 1e-6;
    assert_one_line(solve(2, a, 2, "lu", ""), "may be only nearly symmetric, so LU is used");
}

/* Save A in C order, which is the transpose in Fortran order under another header. */
static void save_by_rows(const char *path, struct dense a)
{
    const struct dense turned = dense_random(a.type, a.cols, a.rows);
    for (int row = 0; row < a.rows; row++)
        for (int col = 0; col < a.cols; col++)
            *at(turned, col, row) = *at(a, row, col);
    dense_save(path, turned);
    free(turned.values);

    FILE *file = fopen(path, "r+b");
    char header[128] = "";
    require(file && fread(header, sizeof header - 1, 1, file) == 1, "cannot read %s", path);
    const char *order = strstr(header + 10, "True, ");
    require(order && fseek(file, order - header, SEEK_SET) == 0, "%s has no order", path);
    fputs("False,", file);
    assert_int_equal(fclose(file), 0);
}

/* The asymmetry is allowed, but far above rounding, so the residual is known in many digits. */
static void either_order_gives_the_true_residual(void **state)
{
    (void)state;
    static const char *const options[] = {"--tile 300", "--tile 70", "--tile 70 --host-memory 1M"};
    const struct dense a = dense_positive('d', 430), b = dense_random('d', 430, 2);
    const struct square_facts facts = dense_facts(a);
    *at(a, 211, 402) += 1e-6;
    dense_save("B.npy", b);
    for (int trial = 0; trial < 6; trial++) {
        (trial % 2 ? save_by_rows : dense_save)("A.npy", a);
        const struct outcome *outcome =
            run(trial < 4 ? 1 : 2, "sluice solve A.npy B.npy -o x.npy --json --method cholesky %s",
                options[trial / 2]);
        assert_succeeded(outcome);
        const struct dense x = dense_load("x.npy");
        const double error = dense_backward_error(a, b, x);
        assert_below(fabs(number_at(outcome, "backward_error") / error - 1), 1e-4);
        assert_below(number_at(outcome, "condition"), 1.001 * facts.condition);
        assert_below(facts.condition / 5, number_at(outcome, "condition"));
        assert_below(0, number_at(outcome, "seconds"));
        if (!has_double())
            assert_int_equal(json_object_get(outcome->json, "overlapped_reading_seconds") != NULL,
                             trial < 4);
        free(x.values);
    }
    free(a.values);
    free(b.values);
}

/* The factorization fails at its first column, while the faults are still unread. */
static void either_order_names_the_first_fault_of_the_file(void **state)
{
    (void)state;
    const struct dense a = dense_positive('d', 430);
    *at(a, 0, 0) = -1;
    *at(a, 250, 301) += 1;
    *at(a, 7, 428) += 1;
    for (int trial = 0; trial < 4; trial++) {
        if (trial == 2)
            *at(a, 7, 427) = NAN;
        (trial % 2 ? save_by_rows : dense_save)("A.npy", a);
        assert_refused(run(1 + trial / 3, "sluice solve A.npy --method cholesky --tile 300"), 2,
                       trial < 2 ? "but row 8, column 429 is" : "NaN: row 8, column 428 is");
    }
    free(a.values);
}

static void a_first_look_spares_the_try_of_cholesky(void **state)
{
    (void)state;
    const struct dense a = dense_positive('d', 200);
    *at(a, 199, 199) = -200;
    assert_one_line(solve(1, a, 1, "lu", "--trace trace.json"), "not positive definite");
    char *trace = file_read("trace.json", NULL);
    assert_contains(trace, "load");
    assert_null(strstr(trace, "load diagonal"));
    free(trace);
}

static void mixed_precision_reaches_double_accuracy(void **state)
{
    (void)state;
    for (int i = 0; i < 2; i++) {
        const struct dense a = i ? general('d', 130, 130) : dense_positive('z', 130);
        const struct outcome *outcome =
            solve(3, a, 2, i ? "lu" : "cholesky",
                  i ? "--precision mixed --method lu" : "--precision mixed");
        assert_string_equal(outcome->err, "");
        assert_string_equal(text_at(outcome, "precision"), "mixed");
        assert_in_range(number_at(outcome, "refinements"), 1, 10);
    }
    assert_contains(run(1, "sluice solve A.npy --precision mixed")->out,
                    "from the single-precision factors\n");
}

static void mixed_precision_says_where_it_does_not_apply(void **state)
{
    (void)state;
    const struct outcome *outcome =
        solve(1, dense_positive('s', 30), 1, "cholesky", "--precision mixed");
    assert_one_line(outcome, "does not apply to single-precision input");
    assert_string_equal(text_at(outcome, "precision"), "full");
    assert_one_line(solve(1, general('d', 30, 9), 1, "qr", "--precision mixed"),
                    "does not apply to QR");
}

static void empty_and_tiny_systems_solve(void **state)
{
    (void)state;
    static const int shapes[][3] = {{0, 0, 1}, {1, 1, 1}, {5, 5, 0}, {4, 0, 2},
                                    {0, 4, 2}, {3, 1, 1}, {1, 3, 1}, {5, 2, 0}};
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        const int *shape = shapes[i];
        solve(3, general('d', shape[0], shape[1]), shape[2], "qr", "--method qr");
        if (shape[0] == shape[1])
            solve(3, general('d', shape[0], shape[1]), shape[2], "lu",
                  i == 2 ? "--method lu" : "--method lu --precision mixed");
    }
}

static void each_method_keeps_to_a_tight_budget(void **state)
{
    (void)state;
    static const struct {
        int rows, cols;
        const char *method, *precision;
    } cases[] = {{370, 370, "lu", "full"},
                 {370, 370, "lu", "mixed"},
                 {450, 450, "cholesky", "mixed"},
                 {600, 220, "qr", "full"},
                 {160, 450, "qr", "full"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char options[128];
        snprintf(options, sizeof options,
                 "--method %s --precision %s --host-memory 512K --gpu-memory 512K", cases[i].method,
                 cases[i].precision);
        const struct dense a = strcmp(cases[i].method, "cholesky") == 0
                                   ? dense_positive('d', cases[i].rows)
                                   : general('d', cases[i].rows, cases[i].cols);
        const struct outcome *outcome = solve(2, a, 3, cases[i].method, options);
        assert_below(number_at(outcome, "peak_bytes.host"), 512 * KIB + 1);
        assert_below(number_at(outcome, "peak_bytes.gpu"), 512 * KIB + 1);
        assert_below(0, number_at(outcome, "peak_bytes.file"));
    }
}

static void a_very_tall_problem_solves(void **state)
{
    (void)state;
    solve(3, general('d', 600000, 2), 1, "qr", "");
}

static void lu_solves_for_five_hundred_right_hand_sides(void **state)
{
    (void)state;
    if (has_double())
        skip();
    solve(2, general('d', 1000, 1000), 500, "lu", "");
}

static void the_benchmarks_check_their_results(void **state)
{
    (void)state;
    static const struct {
        const char *name, *type;
        double flops; /* over n^3 */
    } cases[] = {{"lu", "d", 2.0 / 3},
                 {"lu", "c", 8.0 / 3},
                 {"qr", "z", 16.0 / 3},
                 {"gemm", "d", 2},
                 {"gemm", "c", 8}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const struct outcome *outcome =
            run(3, "sluice bench %s -n 150 --type %s --tile 32 --repeat 2 --json", cases[i].name,
                cases[i].type);
        assert_succeeded(outcome);
        assert_string_equal(outcome->err, "");
        assert_string_equal(text_at(outcome, "method"), cases[i].name);
        assert_below(0, number_at(outcome, "backward_error"));
        assert_below(number_at(outcome, "backward_error"), *cases[i].type == 'c' ? 5e-6 : 1e-14);
        const double flops = 1e9 * number_at(outcome, "gflops") * number_at(outcome, "seconds");
        assert_below(fabs(flops - cases[i].flops * pow(150, 3)), 1.0);
    }
}

int main(int argc, char *argv[])
{
    run_setup(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lu_solves_unsymmetric_systems_of_all_types),
        cmocka_unit_test(qr_solves_every_shape),
        cmocka_unit_test(what_cholesky_cannot_do_goes_to_lu),
        cmocka_unit_test(either_order_gives_the_true_residual),
        cmocka_unit_test(either_order_names_the_first_fault_of_the_file),
        cmocka_unit_test(a_first_look_spares_the_try_of_cholesky),
        cmocka_unit_test(mixed_precision_reaches_double_accuracy),
        cmocka_unit_test(mixed_precision_says_where_it_does_not_apply),
        cmocka_unit_test(empty_and_tiny_systems_solve),
        cmocka_unit_test(each_method_keeps_to_a_tight_budget),
        cmocka_unit_test(a_very_tall_problem_solves),
        cmocka_unit_test(lu_solves_for_five_hundred_right_hand_sides),
        cmocka_unit_test(the_benchmarks_check_their_results),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
