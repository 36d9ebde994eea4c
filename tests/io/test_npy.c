#include "fixture.h"

#include "base/random.h"
#include "io/formats.h"

#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* Write the file "input" as NumPy's description of the format says, but without padding. */
static void write_npy(int version, const char *dictionary, const void *data, size_t bytes)
{
    const uint32_t length = (uint32_t)strlen(dictionary) + 1;
    FILE *file = fopen("input", "w");
    require(file, "cannot create the file");
    fprintf(file, "\x93NUMPY%c%c", version, 0);
    for (int k = 0; k < (version == 1 ? 2 : 4); k++)
        fputc((int)(length >> 8 * k & 255), file);
    fprintf(file, "%s\n", dictionary);
    fwrite(data, 1, bytes, file);
    assert_int_equal(fclose(file), 0);
}

static void write_array(const char *type, bool fortran, const char *shape, const void *data,
                        size_t bytes)
{
    char dictionary[200];
    snprintf(dictionary, sizeof dictionary, "{'descr': '%s', 'fortran_order': %s, 'shape': %s, }",
             type, fortran ? "True" : "False", shape);
    write_npy(1, dictionary, data, bytes);
}

static void reads_every_type_in_both_byte_orders(void **state)
{
    (void)state;
    static const struct {
        const char *type, *big_endian;
        int size;
        sluice_type suited;
        double complex value;
    } cases[] = {
        {"b1", "\x01", 1, SLUICE_F64, 1},
        {"i1", "\xfe", 1, SLUICE_F64, -2},
        {"u1", "\xfe", 1, SLUICE_F64, 254},
        {"i2", "\xfe\x00", 2, SLUICE_F64, -512},
        {"u2", "\xfe\x00", 2, SLUICE_F64, 65024},
        {"i4", "\x80\0\0\x01", 4, SLUICE_F64, -2147483647},
        {"u4", "\x80\0\0\x01", 4, SLUICE_F64, 2147483649},
        {"i8", "\xc0\0\0\0\0\0\0\0", 8, SLUICE_F64, -0x1p62},
        {"u8", "\xc0\0\0\0\0\0\0\0", 8, SLUICE_F64, 0x3p62},
        {"f2", "\xfb\xff", 2, SLUICE_F32, -65504},
        {"f2", "\x00\x01", 2, SLUICE_F32, 0x1p-24},
        {"f2", "\x7c\x00", 2, SLUICE_F32, INFINITY},
        {"f4", "\x3f\xc0\0\0", 4, SLUICE_F32, 1.5},
        {"f8", "\x3f\xb9\x99\x99\x99\x99\x99\x9a", 8, SLUICE_F64, 0.1},
        {"c8", "\x3f\xc0\0\0\xc0\0\0\0", 8, SLUICE_C64, 1.5 - 2 * I},
        {"c16", "\x3f\xf8\0\0\0\0\0\0\xc0\0\0\0\0\0\0\0", 16, SLUICE_C128, 1.5 - 2 * I},
    };
    for (int k = 0; k < 2 * COUNT_OF(cases); k++) {
        const int size = cases[k / 2].size, word = *cases[k / 2].type == 'c' ? size / 2 : size;
        const bool little = k % 2;
        char type[8], bytes[16];
        snprintf(type, sizeof type, "%c%s", little ? '<' : '>', cases[k / 2].type);
        for (int b = 0; b < size; b++)
            bytes[b] = cases[k / 2].big_endian[little ? b ^ (word - 1) : b];
        write_array(type, false, "()", bytes, (size_t)size);

        struct array array;
        assert_ok(load_file("input", &array));
        assert_true(array.rows == 1 && array.cols == 1 && !array.is_vector);
        assert_int_equal(element_type(array.element), cases[k / 2].suited);
        double complex *value = read_whole(&array);
        require(*value == cases[k / 2].value, "%s gave %g", type, creal(*value));
        free(value);
        close(array.fd);
    }
}

static void assert_shape(int64_t rows, int64_t cols, bool is_vector)
{
    struct array array;
    assert_ok(load_file("input", &array));
    assert_true(array.rows == rows && array.cols == cols && array.is_vector == is_vector);
    double complex *values = read_whole(&array);
    for (int k = 0; k < rows * cols; k++)
        assert_true(values[k] == k + 1);
    free(values);
    close(array.fd);
}

static void reads_every_version_and_spelling_of_the_header(void **state)
{
    (void)state;
    for (int version = 1; version <= 3; version++) {
        write_npy(version, "{'descr': '|u1', 'fortran_order': False, 'shape': (3,), }", "\1\2\3",
                  3);
        assert_shape(3, 1, true);
        gzip_file("input");
        assert_shape(3, 1, true);
    }
    write_npy(1, "{\"shape\":(2L,2L),\"fortran_order\" : True,\"descr\":\"i1\"}", "\1\2\3\4", 4);
    assert_shape(2, 2, false);
    write_array("<f8", false, "(0, 0)", "", 0);
    assert_shape(0, 0, false);
    write_array("<f8", false, "(0,)", "", 0);
    assert_shape(0, 1, true);
}

static void check_random_array(sluice_type type, const char *descr, bool fortran, int rows,
                               int cols)
{
    uint64_t seed = 7;
    const size_t count = (size_t)rows * (size_t)cols;
    double complex *expected = calloc(count, sizeof *expected);
    void *data = calloc(count, sluice_type_size(type));
    require(expected && data, "no memory");
    for (int k = 0; k < rows * cols; k++) {
        const int index = fortran ? k : k % rows * cols + k / rows;
        set_element(type, data, index, k + random_below(&seed, 1000) * I);
        expected[k] = get_element(type, data, index);
    }

    char shape[32];
    snprintf(shape, sizeof shape, "(%d, %d)", rows, cols);
    write_array(descr, fortran, shape, data, count * sluice_type_size(type));
    struct array array;
    assert_ok(load_file("input", &array));
    check_blocks(&array, expected, 16);
    close(array.fd);
    free(data);
    free(expected);
}

static void reads_any_block_in_either_order(void **state)
{
    (void)state;
    static const char *const types[] = {NULL, "=f4", "=f8", "=c8", "=c16"};
    static const int shapes[][2] = {{1, 9}, {9, 1}, {13, 13}, {2300, 37}, {37, 2300}, {5000, 3}};
    for (sluice_type type = SLUICE_F32; type <= SLUICE_C128; type++)
        for (int k = 0; k < 2 * COUNT_OF(shapes); k++)
            check_random_array(type, types[type], k % 2, shapes[k / 2][0], shapes[k / 2][1]);
}

static void reads_past_four_gibibytes(void **state)
{
    (void)state;
    const int64_t n = 40000;
    double corner = 42;
    struct stat facts;
    write_array("=f8", false, "(40000, 40000)", "", 0);
    assert_int_equal(stat("input", &facts), 0);
    assert_int_equal(truncate("input", facts.st_size + (n * n - 1) * 8), 0);
    FILE *file = fopen("input", "a");
    require(file && fwrite(&corner, 8, 1, file) == 1 && !fclose(file), "cannot append");

    struct array array;
    double block[4] = {1, 1, 1, 1};
    const sluice_tile tile = {block, 2, 2, 2, n - 2, n - 2, SLUICE_F64, SLUICE_FULL, NULL};
    assert_ok(load_file("input", &array));
    assert_ok(array_read(&array, &tile));
    assert_true(block[0] == 0 && block[3] == corner);
    close(array.fd);
}

static void refuses_what_is_no_matrix_of_numbers(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"|O", "(1,)", "Python objects"},
        {"<U3", "(1,)", "strings ('<U3')"},
        {"<M8[ns]", "(1,)", "dates or times"},
        {"<f16", "(1,)", "extended precision"},
        {"<i3", "(1,)", "unknown type"},
        {"", "(1,)", "'descr'"},
        {"<f8", "(1, 1, 1)", "3 dimensions"},
        {"<f8", "(-1, 1)", "'shape'"},
        {"<f8", "(1 1)", "'shape'"},
        {"<f8", "(99999999999999999999,)", "'shape'"},
        {"<f8", "(4294967296, 4294967296)", "too large"},
        {"<f8", "(0, 4294967296000)", "too large"},
        {"<f8", "(10, 100)", "needs 8073 bytes, but the file has 81"},
        {"<f4", "(1,)", "longer than its one array"},
    };
    for (int k = 0; k < COUNT_OF(cases); k++) {
        write_array(cases[k][0], false, cases[k][1], "12345678", 8);
        assert_refused(cases[k][2]);
        gzip_file("input");
        assert_refused(cases[k][2]);
    }
    write_npy(1, "{'descr': [('a', '<f8')], 'fortran_order': False, 'shape': (0,)}", "", 0);
    assert_refused("structured");
    write_npy(1, "{'descr': '<f8', 'shape': (0,)}", "", 0);
    assert_refused("'fortran_order'");
    write_npy(4, "{}", "", 0);
    assert_refused("version 4");
    write_bytes("input", "\x93NUMPY\2\0\xff\xff\xff\xff", 12);
    assert_refused("header of 4294967295 bytes");
}

static void refuses_an_impossible_size_without_a_scratch_file(void **state)
{
    (void)state;
    write_array("<f8", false, "(100000, 100000)", "12345678", 8);
    assert_refused("needs 80000000080 bytes, but the file has 88");
    gzip_file("input");
    const int fd = open("input", O_RDONLY);
    struct array array = {.name = "input", .fd = -1};
    assert_fails(array_load(fd, "nowhere", (struct crew){NULL, 1}, &array), SLUICE_EINPUT,
                 "needs 80000000080 bytes, but the file unpacks to at most");
    close(fd);
}

static void finds_truncation_at_every_byte(void **state)
{
    (void)state;
    for (int gzipped = 0; gzipped < 2; gzipped++) {
        struct stat facts;
        write_array("<i2", true, "(2, 2)", "12345678", 8);
        if (gzipped)
            gzip_file("input");
        assert_int_equal(stat("input", &facts), 0);
        for (off_t size = facts.st_size - 1; size > gzipped; size--) {
            assert_int_equal(truncate("input", size), 0);
            assert_refused("truncated");
        }
    }
}

static void refuses_a_tile_that_does_not_fit(void **state)
{
    (void)state;
    float complex data[4] = {0};
    struct array array;
    write_array("=c8", true, "(2, 2)", data, sizeof data);
    assert_ok(load_file("input", &array));

    sluice_tile tile = {.data = data, .rows = 2, .cols = 2, .ld = 2, .type = SLUICE_F64};
    assert_fails(array_read(&array, &tile), SLUICE_EINVAL, "holds complex numbers");
    tile.type = SLUICE_I64;
    assert_fails(array_read(&array, &tile), SLUICE_EINVAL, "real or complex");
    tile.type = SLUICE_C64;
    tile.first_col = 1;
    assert_fails(array_read(&array, &tile), SLUICE_EINVAL, "no block of 2 x 2 at (0, 1)");
    tile.first_col = 0;
    assert_int_equal(truncate("input", array.offset + 8), 0);
    assert_fails(array_read(&array, &tile), SLUICE_EINPUT, "truncated while");
    close(array.fd);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        test_in_folder(reads_every_type_in_both_byte_orders),
        test_in_folder(reads_every_version_and_spelling_of_the_header),
        test_in_folder(reads_any_block_in_either_order),
        test_in_folder(reads_past_four_gibibytes),
        test_in_folder(refuses_what_is_no_matrix_of_numbers),
        test_in_folder(refuses_an_impossible_size_without_a_scratch_file),
        test_in_folder(finds_truncation_at_every_byte),
        test_in_folder(refuses_a_tile_that_does_not_fit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
