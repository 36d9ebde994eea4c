/* Files for the tests, in a folder of their own, and reading them without a flow. */
#ifndef SLUICE_TESTS_IO_FIXTURE_H
#define SLUICE_TESTS_IO_FIXTURE_H

#include "support/test.h"

#include "base/number.h"
#include "io/array.h"

#include <complex.h>

/* A cmocka set-up that enters a new, empty folder, and the tear-down that removes it. */
int enter_folder(void **state);
int leave_folder(void **state);
#define test_in_folder(test) cmocka_unit_test_setup_teardown(test, enter_folder, leave_folder)

/* The number of names in the current folder. */
int count_files(void);

void write_bytes(const char *path, const void *bytes, size_t count);
void write_text(const char *path, const char *text);
void gzip_file(const char *path);

/* The file's content, gunzipped and followed by a NUL. Free it. `count` may be NULL. */
char *read_bytes(const char *path, size_t *count);
void assert_file_holds(const char *path, const char *text);

/* After a success, close `array->fd`. */
sluice_status load_file(const char *path, struct array *array);

/* All of the array, in column-major order. Free it. */
double complex *read_whole(const struct array *array);

/* A small file and the matrix that it holds, row by row. */
struct sample {
    const char *text;
    int rows, cols;
    double complex values[9];
};

/* A file that is refused, and a part of the message. */
struct refusal {
    const char *text, *message;
};

/* Both try each text as it is and gzipped. */
void check_samples(const struct sample samples[], int count);
void check_refusals(const struct refusal refusals[], int count);

/* The file "input" must be refused as bad input. */
void assert_refused(const char *message);

/* Element `index` of an array of a real or complex `type`. */
double complex get_element(sluice_type type, const void *data, int64_t index);
void set_element(sluice_type type, void *data, int64_t index, double complex value);

bool is_in_part(sluice_part part, int64_t row, int64_t col);

/* Random blocks, also of the transpose, in any type and part, must match `expected` and touch
 * nothing else. */
void check_blocks(const struct array *array, const double complex *expected, int count);

#endif
