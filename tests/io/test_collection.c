/* Published matrices, against the shapes and norms in their manifest. */
#include "fixture.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <unistd.h>

enum { FILE_NAME = 0, ROWS = 5, COLS = 6, NORM = 8, FIELDS = 9 };

static char collection[PATH_MAX];

static void check_matrix(char *const fields[FIELDS])
{
    char path[2 * PATH_MAX];
    struct array array;
    snprintf(path, sizeof path, "%s/%s", collection, fields[FILE_NAME]);
    assert_ok(load_file(path, &array));
    assert_int_equal(array.rows, strtol(fields[ROWS], NULL, 10));
    assert_int_equal(array.cols, strtol(fields[COLS], NULL, 10));

    double complex *values = read_whole(&array);
    double squares = 0;
    for (int64_t k = 0; k < array.rows * array.cols; k++)
        squares += creal(values[k] * conj(values[k]));
    const double error = fabs(sqrt(squares) / strtod(fields[NORM], NULL) - 1);
    require(error < 1e-11, "the norm of %s is off by %g", path, error);
    free(values);
    close(array.fd);
}

static void reads_every_matrix_of_the_manifest(void **state)
{
    (void)state;
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/MANIFEST.csv", collection);
    char *manifest = read_bytes(path, NULL), *rest = manifest;
    int count = 0;
    for (strsep(&rest, "\n"); rest && *rest; count++) {
        char *line = strsep(&rest, "\n"), *fields[FIELDS];
        for (int k = 0; k < FIELDS; k++) {
            fields[k] = strsep(&line, ",");
            require(fields[k], "a line of the manifest is too short");
        }
        check_matrix(fields);
    }
    assert_true(count > 0);
    free(manifest);
}

int main(void)
{
    char path[PATH_MAX];
    const char *data = getenv("SLUICE_TEST_DATA");
    snprintf(path, sizeof path, "%s/mtx", data ? data : "");
    if (!data || !realpath(path, collection)) {
        puts("skipped: SLUICE_TEST_DATA names no folder that has mtx/");
        return 77;
    }
    const struct CMUnitTest tests[] = {test_in_folder(reads_every_matrix_of_the_manifest)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
