/* The Harwell-Boeing matrices in $SLUICE_TEST_DATA/mtx, against the determinants listed there. */
#include "cli/run.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>

static char folder[PATH_MAX];

static double listed_logdet(const char *name)
{
    char path[PATH_MAX + 16];
    snprintf(path, sizeof path, "%s/mtx/LOGDET.csv", folder);
    char *table = file_read(path, NULL);
    const char *row = strstr(table, name);
    require(row, "%s is not listed", name);
    const double logdet = strtod(row + strlen(name) + strlen(",1,"), NULL);
    free(table);
    return logdet;
}

static void positive_definite_matrices_solve(void **state)
{
    (void)state;
    static const char *const cases[][2] = {{"bcsstk03.mtx", "--tile 32"},
                                           {"lund_a.mtx", "--tile 32"},
                                           {"494_bus.mtx", ""},
                                           {"1138_bus.mtx", ""}};
    for (int i = 0; i < 4; i++) {
        const struct outcome *outcome =
            run(3, "sluice solve '%s/mtx/%s' --json %s", folder, cases[i][0], cases[i][1]);
        assert_succeeded(outcome);
        assert_string_equal(outcome->err, "");
        assert_int_equal(number_at(outcome, "ranks"), ranks_or_one(3));
        assert_int_equal(number_at(outcome, "gpus") > 0, has_double());
        assert_below(number_at(outcome, "backward_error"), 1e-14);
        assert_below(fabs(number_at(outcome, "logdet") / listed_logdet(cases[i][0]) - 1), 1e-9);
    }
}

static void an_unsymmetric_matrix_is_refused(void **state)
{
    (void)state;
    assert_refused(run(3, "sluice solve '%s/mtx/west0479.mtx' --method cholesky", folder), 2,
                   "not symmetric");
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
        cmocka_unit_test(an_unsymmetric_matrix_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
