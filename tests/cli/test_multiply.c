/* sluice multiply, against the definition. */
#include "cli/dense.h"
#include "cli/run.h"

#include <math.h>
#include <unistd.h>

/* `types` are those of A, B and C. */
struct problem {
    const char *types;
    int m, k, n;
    bool a_is_vector, b_is_vector;
};

static const struct outcome *multiply(int ranks, struct problem problem, const char *options)
{
    const double bound = strchr("sc", problem.types[2]) ? 5e-6 : 1e-13;
    const struct dense a = dense_random(problem.types[0], problem.m, problem.k);
    struct dense b = dense_random(problem.types[1], problem.k, problem.n);
    const struct dense a_as_vector = {
        .rows = problem.k, .cols = 1, .type = a.type, .is_vector = true, .values = a.values};
    b.is_vector = problem.b_is_vector;
    dense_save("A.npy", problem.a_is_vector ? a_as_vector : a);
    dense_save("B.npy", b);
    const struct outcome *outcome =
        run(ranks, "sluice multiply A.npy B.npy -o C.npy --json %s", options);
    assert_succeeded(outcome);
    assert_int_equal(occurrences(outcome->err, "warning"), 0);
    assert_string_equal(text_at(outcome, "method"), "gemm");
    assert_int_equal(number_at(outcome, "m"), problem.m);
    assert_int_equal(number_at(outcome, "k"), problem.k);
    assert_int_equal(number_at(outcome, "n"), problem.n);
    assert_below(number_at(outcome, "backward_error"), bound);

    const struct dense c = dense_load("C.npy");
    struct dense expected = dense_product(a, b);
    if (problem.a_is_vector)
        expected = (struct dense){.rows = problem.n, .cols = 1, .values = expected.values};
    assert_int_equal(c.type, problem.types[2]);
    assert_int_equal(c.is_vector, problem.a_is_vector || problem.b_is_vector);
    assert_below(dense_distance(c, expected), bound);
    assert_int_equal(remove("C.npy"), 0);
    free(a.values);
    free(b.values);
    free(c.values);
    free(expected.values);
    return outcome;
}

static void types_widen(void **state)
{
    (void)state;
    static const char *const types[] = {"sss", "sdd", "scc", "cdz"};
    for (int i = 0; i < 4; i++) {
        const struct problem problem = {.types = types[i], .m = 70, .k = 101, .n = 45};
        const struct outcome *outcome = multiply(3, problem, "--tile 32");
        assert_int_equal(number_at(outcome, "bytes.to_gpu") > 0, has_double());
    }
}

static void vectors_work_on_either_side(void **state)
{
    (void)state;
    multiply(2, (struct problem){"ddd", 300, 170, 1, false, true}, "");
    multiply(3, (struct problem){"zzz", 1, 170, 300, true, false}, "");
    multiply(2, (struct problem){"zzz", 1, 500, 1, true, true}, "");
}

static void empty_and_tiny_products_work(void **state)
{
    (void)state;
    static const int shapes[][3] = {{1, 1, 1}, {4, 0, 3}, {0, 5, 3}, {4, 5, 0}};
    for (int i = 0; i < 4; i++)
        multiply(3, (struct problem){"ddd", shapes[i][0], shapes[i][1], shapes[i][2], false, false},
                 "");
}

static void products_keep_to_a_tight_budget(void **state)
{
    (void)state;
    static const int shapes[][3] = {{240, 250, 230}, {16, 8000, 16}};
    for (int i = 0; i < 2; i++) {
        const struct outcome *outcome = multiply(
            4, (struct problem){"ddd", shapes[i][0], shapes[i][1], shapes[i][2], false, false},
            "--host-memory 256K --gpu-memory 256K");
        assert_below(number_at(outcome, "peak_bytes.host"), 256 * 1024 + 1);
        assert_below(0, number_at(outcome, "peak_bytes.file"));
    }
}

static void text_goes_to_standard_output(void **state)
{
    (void)state;
    file_write("A.csv", "1,2\n3,4\n");
    file_write("b.csv", "10\n1\n");
    const struct outcome *outcome = run_fed(2, "b.csv", "sluice multiply A.csv - -o -");
    assert_string_equal(outcome->out, "12\n34\n");
    assert_contains(outcome->err, "product         2 x 2 times 2 x 1, double\n");
}

static void bad_input_is_refused_and_nothing_is_lost(void **state)
{
    (void)state;
    file_write("A.csv", "1,2,3\n4,5,6\n");
    file_write("B.csv", "1e200,0\n0,1\n");
    file_write("nan.csv", "1,2\nnan,4\n");
    file_write("C.csv", "precious");
    assert_int_equal(symlink("B.csv", "link.csv"), 0);
    assert_refused(run(2, "sluice multiply A.csv B.csv -o C.csv"), 2,
                   "A.csv is 2 x 3 and B.csv is 2 x 2");
    assert_refused(run(2, "sluice multiply B.csv nan.csv -o C.csv"), 2,
                   "nan.csv holds NaN: row 2, column 1");
    assert_refused(run(2, "sluice multiply B.csv B.csv -o C.csv"), 1, "overflows double precision");
    assert_refused(run(2, "sluice multiply B.csv A.csv -o link.csv"), 2, "would overwrite A");
    assert_refused(run(2, "sluice multiply B.csv A.csv -o ./A.csv"), 2, "would overwrite B");
    assert_refused(run(1, "sluice multiply B.csv - -o A.csv < A.csv"), 2, "would overwrite B");
    struct dense vector = dense_random('d', 3, 1);
    vector.is_vector = true;
    dense_save("v.npy", vector);
    free(vector.values);
    file_write("row.csv", "1,2\n");
    assert_refused(run(1, "sluice multiply v.npy row.csv -o C.csv"), 2, "as A has elements");
    char *content = file_read("C.csv", NULL);
    assert_string_equal(content, "precious");
    free(content);
}

int main(int argc, char *argv[])
{
    run_setup(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(types_widen),
        cmocka_unit_test(vectors_work_on_either_side),
        cmocka_unit_test(empty_and_tiny_products_work),
        cmocka_unit_test(products_keep_to_a_tight_budget),
        cmocka_unit_test(text_goes_to_standard_output),
        cmocka_unit_test(bad_input_is_refused_and_nothing_is_lost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
