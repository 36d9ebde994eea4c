#include "fixture.h"

#include "base/random.h"

#include <stdio.h>
#include <unistd.h>

#define ARRAY "%%MatrixMarket matrix array "
#define SPARSE "%%MatrixMarket matrix coordinate "

static void reads_every_kind(void **state)
{
    (void)state;
    static const struct sample samples[] = {
        {ARRAY "real general\n2 3\n1\n2\n3\n4\n5\n6\n", 2, 3, {1, 3, 5, 2, 4, 6}},
        {ARRAY "integer symmetric\n2 2\n1\n2\n3", 2, 2, {1, 2, 2, 3}},
        {ARRAY "real skew-symmetric\n3 3\n1\n2\n3\n", 3, 3, {0, -1, -2, 1, 0, -3, 2, 3, 0}},
        {ARRAY "real hermitian\n2 2\n1\n2\n3\n", 2, 2, {1, 2, 2, 3}},
        {ARRAY "complex hermitian\n2 2\n1 0\n2 3\n4 0\n", 2, 2, {1, 2 - 3 * I, 2 + 3 * I, 4}},
        {ARRAY "complex symmetric\n2 2\n1 0\n2 3\n4 0\n", 2, 2, {1, 2 + 3 * I, 2 + 3 * I, 4}},
        {ARRAY "real general\n0 0\n", 0, 0, {0}},
        {ARRAY "real skew-symmetric\n1 1\n", 1, 1, {0}},
        {SPARSE "real general\n2 2 3\n2 1 1.5\n1 2 1D1\n2 1 0.25\n", 2, 2, {0, 10, 1.75, 0}},
        {SPARSE "real general\n1 2 0\n", 1, 2, {0, 0}},
        {SPARSE "pattern symmetric\n2 2 2\n1 1\n2 1\n", 2, 2, {1, 1, 1, 0}},
        {SPARSE "integer skew-symmetric\n2 2 1\n1 2 5\n", 2, 2, {0, 5, -5, 0}},
        {SPARSE "complex skew-symmetric\n2 2 1\n2 1 1 2\n", 2, 2, {0, -1 - 2 * I, 1 + 2 * I, 0}},
        {SPARSE "complex hermitian\n2 2 1\n1 2 1 2\n", 2, 2, {0, 1 + 2 * I, 1 - 2 * I, 0}},
        {"%%MATRIXMARKET Matrix ARRAY Real GENERAL\r\n% a\r\n\r\n 1\t1 \r\n7 % b\r\n", 1, 1, {7}},
        {"\xef\xbb\xbf\n% a\n%MatrixMarket matrix coordinate real general\n1 1 1\n1 1 7",
         1,
         1,
         {7}},
    };
    check_samples(samples, COUNT_OF(samples));
}

static void names_the_line_of_a_fault(void **state)
{
    (void)state;
    static const struct refusal refusals[] = {
        {ARRAY "real\n1 1\n1\n", "line 1: expected a banner"},
        {ARRAY "quaternion general\n", "line 1: the banner has 'quaternion'"},
        {ARRAY "pattern general\n1 1\n", "line 1: a pattern needs"},
        {ARRAY "real general\n", "expected the numbers of rows and columns"},
        {ARRAY "real general\n-1 1\n", "line 2: expected the numbers"},
        {SPARSE "real general\n1 1\n", "line 2: expected the numbers of rows, columns and entries"},
        {ARRAY "real symmetric\n2 3\n", "line 2: a symmetric matrix must be square, not 2 x 3"},
        {ARRAY "real general\n2 1\n1\n", "line 3: the file is truncated: it ends after 1 of 2"},
        {ARRAY "real general\n1 1\n1\n\n2\n", "line 5: more entries than the 1"},
        {ARRAY "real general\n1 1\n1,5\n", "line 3: '1,5' is not a real number"},
        {ARRAY "real general\n1 1\n1e999\n", "line 3: '1e999' is too large"},
        {ARRAY "real general\n1000000 1000000\n1\n",
         "line 2: the file is truncated: it is too short for the 1000000000000 entries"},
        {SPARSE "real general\n1000000000 1000000000 1\n1 1 1\n", "too large"},
        {SPARSE "real general\n1 1000000000000 1\n1 1 1\n", "line 2: a coordinate file may have"},
        {SPARSE "real general\n1 1 9000000000000000000\n1 1 1\n", "truncated"},
        {SPARSE "real general\n2 2 1\n0 1 1\n", "line 3: the row is '0', but must be from 1 to 2"},
        {SPARSE "real general\n2 2 1\n1 3 1\n", "line 3: the column is '3'"},
        {SPARSE "real general\n2 2 1\n1.5 1 1\n", "line 3: the row is '1.5'"},
        {SPARSE "real general\n2 2 1\n1 1 1 2\n", "line 3: found 4 fields"},
        {SPARSE "complex general\n2 2 1\n1 1 1\n", "line 3: found 3 fields"},
        {SPARSE "real symmetric\n2 2 2\n2 1 1\n1 2 1\n", "line 4: a symmetric file lists one"},
        {SPARSE "real skew-symmetric\n2 2 1\n1 1 1\n", "line 3: a skew-symmetric matrix has zeros"},
    };
    check_refusals(refusals, COUNT_OF(refusals));
}

static void check_random_entries(const char *symmetry, int n, int entries)
{
    uint64_t seed = 3;
    const bool general = !strcmp(symmetry, "general"), skew = !strcmp(symmetry, "skew-symmetric");
    const bool hermitian = !strcmp(symmetry, "hermitian");
    double complex *expected = calloc((size_t)n * (size_t)n, sizeof *expected);
    FILE *file = fopen("input", "w");
    require(expected && file, "cannot make the fixture");

    fprintf(file, "%scomplex %s\n%d %d %d\n", SPARSE, symmetry, n, n, entries);
    for (int k = 0; k < entries; k++) {
        const int col = random_below(&seed, n - 1);
        const int row = general ? random_below(&seed, n) : n - 1 - random_below(&seed, n - 1 - col);
        const double complex value = random_below(&seed, 99) + k % 99 * I;
        fprintf(file, "%d %d %g %g\n", row + 1, col + 1, creal(value), cimag(value));
        expected[row + col * n] += value;
        if (!general)
            expected[col + row * n] += hermitian ? conj(value) : (skew ? -value : value);
    }
    assert_int_equal(fclose(file), 0);

    struct array array;
    assert_ok(load_file("input", &array));
    check_blocks(&array, expected, 40);
    close(array.fd);
    free(expected);
}

static void sums_random_entries_and_mirrors_any_block(void **state)
{
    (void)state;
    check_random_entries("general", 200, 140000); /* more than are sorted at once */
    check_random_entries("general", 200, 100);
    check_random_entries("symmetric", 150, 9000);
    check_random_entries("skew-symmetric", 150, 9000);
    check_random_entries("hermitian", 150, 9000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        test_in_folder(reads_every_kind),
        test_in_folder(names_the_line_of_a_fault),
        test_in_folder(sums_random_entries_and_mirrors_any_block),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
