#include "fixture.h"

#include "base/random.h"
#include "io/bytes.h"
#include "io/formats.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <unistd.h>

static char folder[PATH_MAX];

int enter_folder(void **state)
{
    (void)state;
    const char *parent = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/sluice-io-XXXXXX", parent && *parent ? parent : "/tmp");
    return mkdtemp(folder) ? chdir(folder) : -1;
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

int leave_folder(void **state)
{
    (void)state;
    return chdir("/") || nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

int count_files(void)
{
    DIR *listing = opendir(".");
    require(listing, "cannot list the folder");
    int count = -2;
    while (readdir(listing))
        count++;
    closedir(listing);
    return count;
}

static void write_in_mode(const char *path, const char *mode, const void *bytes, size_t count)
{
    gzFile file = gzopen(path, mode);
    require(file, "cannot create %s", path);
    assert_int_equal(gzwrite(file, bytes, (unsigned)count), count);
    assert_int_equal(gzclose(file), Z_OK);
}

void write_bytes(const char *path, const void *bytes, size_t count)
{
    write_in_mode(path, "wT", bytes, count);
}

void write_text(const char *path, const char *text)
{
    write_bytes(path, text, strlen(text));
}

void gzip_file(const char *path)
{
    size_t count = 0;
    char *bytes = read_bytes(path, &count);
    write_in_mode(path, "w1", bytes, count);
    free(bytes);
}

char *read_bytes(const char *path, size_t *count)
{
    enum { PIECE = 1 << 20 };
    gzFile file = gzopen(path, "r");
    require(file, "cannot open %s", path);
    char *bytes = NULL;
    size_t length = 0;
    for (int got = PIECE; got == PIECE; length += (size_t)got) {
        char *larger = realloc(bytes, length + PIECE + 1);
        require(larger, "no memory");
        bytes = larger;
        got = gzread(file, bytes + length, PIECE);
        require(got >= 0, "cannot read %s", path);
    }
    assert_int_equal(gzclose(file), Z_OK);
    bytes[length] = '\0';
    if (count)
        *count = length;
    return bytes;
}

void assert_file_holds(const char *path, const char *text)
{
    char *found = read_bytes(path, NULL);
    assert_string_equal(found, text);
    free(found);
}

sluice_status load_file(const char *path, struct array *array)
{
    const int fd = open(path, O_RDONLY);
    require(fd >= 0, "cannot open %s", path);
    *array = (struct array){.name = path, .fd = -1};
    const sluice_status status = array_load(fd, ".", (struct crew){NULL, 1}, array);
    close(fd);
    if (status)
        close_if_open(&array->fd);
    return status;
}

double complex *read_whole(const struct array *array)
{
    double complex *values = calloc((size_t)(array->rows * array->cols + 1), sizeof *values);
    require(values, "no memory");
    const sluice_tile tile = {.data = values,
                              .rows = array->rows,
                              .cols = array->cols,
                              .ld = array->rows,
                              .type = SLUICE_C128};
    assert_ok(array_read(array, &tile));
    return values;
}

static void check_sample(const struct sample *sample)
{
    struct array array;
    require(!load_file("input", &array), "%s\n%s", sample->text, sluice_error_message());
    require(array.rows == sample->rows && array.cols == sample->cols, "%s\nread as %d x %d",
            sample->text, (int)array.rows, (int)array.cols);

    require(!strstr(array.warning, ", line "), "%s\n%s", sample->text, array.warning);

    double complex *values = read_whole(&array);
    bool is_complex = false;
    for (int k = 0; k < sample->rows * sample->cols; k++) {
        const double complex found = values[k / sample->cols + k % sample->cols * sample->rows];
        const double complex wanted = sample->values[k];
        require(found == wanted || (isnan(creal(found)) && isnan(creal(wanted))),
                "%s\nvalue %d is %.17g%+.17gi", sample->text, k, creal(found), cimag(found));
        is_complex |= cimag(wanted) != 0;
    }
    assert_int_equal(element_type(array.element), is_complex ? SLUICE_C128 : SLUICE_F64);
    free(values);
    close(array.fd);
}

void check_samples(const struct sample samples[], int count)
{
    for (int k = 0; k < count; k++) {
        write_text("input", samples[k].text);
        check_sample(&samples[k]);
        gzip_file("input");
        check_sample(&samples[k]);
    }
    assert_int_equal(count_files(), 1);
}

void assert_refused(const char *message)
{
    struct array array;
    require(load_file("input", &array) == SLUICE_EINPUT, "no input error for '%s'", message);
    assert_contains(sluice_error_message(), "input");
    assert_contains(sluice_error_message(), message);
}

void check_refusals(const struct refusal refusals[], int count)
{
    for (int k = 0; k < count; k++) {
        write_text("input", refusals[k].text);
        assert_refused(refusals[k].message);
        gzip_file("input");
        assert_refused(refusals[k].message);
    }
}

double complex get_element(sluice_type type, const void *data, int64_t index)
{
    switch (type) {
    case SLUICE_F32:
        return ((const float *)data)[index];
    case SLUICE_F64:
        return ((const double *)data)[index];
    case SLUICE_C64:
        return ((const float complex *)data)[index];
    default:
        return ((const double complex *)data)[index];
    }
}

void set_element(sluice_type type, void *data, int64_t index, double complex value)
{
    if (type == SLUICE_F32)
        ((float *)data)[index] = (float)creal(value);
    else if (type == SLUICE_F64)
        ((double *)data)[index] = creal(value);
    else if (type == SLUICE_C64)
        ((float complex *)data)[index] = (float complex)value;
    else
        ((double complex *)data)[index] = value;
}

bool is_in_part(sluice_part part, int64_t row, int64_t col)
{
    return part == SLUICE_FULL || (part == SLUICE_LOWER ? row >= col : row <= col);
}

static void check_block(const struct array *array, const double complex *expected, sluice_tile tile,
                        bool transposed)
{
    const double untouched = -12345;
    const int64_t count = tile.ld * tile.cols + 1;
    tile.data = malloc((size_t)count * sluice_type_size(tile.type));
    require(tile.data, "no memory");
    for (int64_t k = 0; k < count; k++)
        set_element(tile.type, tile.data, k, untouched);

    assert_ok((transposed ? array_read_transposed : array_read)(array, &tile));
    for (int64_t k = 0; k < count; k++) {
        const int64_t row = tile.first_row + k % tile.ld, col = tile.first_col + k / tile.ld;
        const bool inside =
            k % tile.ld < tile.rows && k / tile.ld < tile.cols && is_in_part(tile.part, row, col);
        const int64_t index = transposed ? col + row * array->rows : row + col * array->rows;
        require(get_element(tile.type, tile.data, k) == (inside ? expected[index] : untouched),
                "(%d, %d) is wrong in type %d, part %d", (int)row, (int)col, tile.type, tile.part);
    }
    free(tile.data);
}

/* One span in three is whole, since that takes other paths. */
static void choose_span(uint64_t *seed, int64_t size, int64_t *first, int64_t *count)
{
    const bool whole = !random_below(seed, 3);
    *first = whole ? 0 : random_below(seed, (int)size);
    *count = whole ? size : 1 + random_below(seed, (int)(size - *first));
}

void check_blocks(const struct array *array, const double complex *expected, int count)
{
    static uint64_t seed = 1;
    const bool is_complex = array->element.kind == 'c';
    for (int k = 0; k < count; k++) {
        sluice_tile tile = {.type = SLUICE_C128 - random_below(&seed, is_complex ? 2 : 4)};
        tile.part = random_below(&seed, 3);
        const bool transposed = k % 2;
        choose_span(&seed, transposed ? array->cols : array->rows, &tile.first_row, &tile.rows);
        choose_span(&seed, transposed ? array->rows : array->cols, &tile.first_col, &tile.cols);
        tile.ld = tile.rows + random_below(&seed, 2);
        check_block(array, expected, tile, transposed);
    }
}
