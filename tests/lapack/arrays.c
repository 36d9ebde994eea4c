#include "lapack/arrays.h"

#include "base/random.h"
#include "shared.h"

#include <dlfcn.h>
#include <float.h>
#include <math.h>
#include <stdio.h>

enum { PADDING = 3, ROUNDINGS = 4000 };

static size_t element_bytes(int precision)
{
    return (is_double(precision) ? sizeof(double) : sizeof(float)) * (is_real(precision) ? 1 : 2);
}

static size_t array_bytes(struct array array)
{
    return (size_t)array.ld * (size_t)array.cols * element_bytes(array.precision);
}

static void *part_at(struct array array, int row, int col)
{
    return (char *)array.data + ((size_t)col * array.ld + row) * element_bytes(array.precision);
}

double complex array_at(struct array array, int row, int col)
{
    const void *at = part_at(array, row, col);
    if (is_real(array.precision))
        return is_double(array.precision) ? *(const double *)at : *(const float *)at;
    return is_double(array.precision) ? *(const double complex *)at : *(const float complex *)at;
}

void array_set(struct array array, int row, int col, double complex value)
{
    const double doubles[] = {creal(value), cimag(value)};
    const float floats[] = {(float)creal(value), (float)cimag(value)};
    memcpy(part_at(array, row, col), is_double(array.precision) ? (const void *)doubles : floats,
           element_bytes(array.precision));
}

struct array array_of_nan(int precision, int rows, int cols)
{
    struct array array = {precision, rows, cols, rows + PADDING, NULL};
    array.data = malloc(array_bytes(array) + 1);
    require(array.data, "there is no memory for an array");
    memset(array.data, 0xff, array_bytes(array));
    return array;
}

static double complex random_element(void)
{
    static _Thread_local uint64_t state = 7;
    const double re = (double)(random_next(&state) >> 11) * 0x1p-52 - 1;
    return re + I * ((double)(random_next(&state) >> 11) * 0x1p-52 - 1);
}

struct array array_random(int precision, int rows, int cols)
{
    const struct array array = array_of_nan(precision, rows, cols);
    for (int col = 0; col < cols; col++)
        for (int row = 0; row < rows; row++)
            array_set(array, row, col, random_element());
    return array;
}

/* LAPACK takes the diagonal's imaginary parts to be 0, so they are not. */
struct array array_definite(int precision, int order, const char *uplo)
{
    const struct array array = array_of_nan(precision, order, order);
    for (int col = 0; col < order; col++)
        for (int row = 0; row < order; row++)
            if (row == col || (row > col) == (*uplo == 'L' || *uplo == 'l'))
                array_set(array, row, col, random_element() + (row == col ? 4 * sqrt(order) : 0));
    return array;
}

struct array array_copy(struct array array)
{
    const struct array copy = array_of_nan(array.precision, array.rows, array.cols);
    memcpy(copy.data, array.data, array_bytes(array));
    return copy;
}

void array_scale(struct array array, double factor)
{
    for (int col = 0; col < array.cols; col++)
        for (int row = 0; row < array.rows; row++)
            array_set(array, row, col, factor * array_at(array, row, col));
}

static bool is_nan(double complex value)
{
    return isnan(creal(value)) || isnan(cimag(value));
}

void expect_close(struct array ours, struct array theirs, const char *what)
{
    double largest = 0;
    for (int col = 0; col < theirs.cols; col++)
        for (int row = 0; row < theirs.rows; row++)
            largest = fmax(largest, cabs(array_at(theirs, row, col)));
    const double bound =
        ROUNDINGS * largest * (is_double(ours.precision) ? DBL_EPSILON : FLT_EPSILON);

    for (int col = 0; col < theirs.cols; col++) {
        for (int row = 0; row < theirs.ld; row++) {
            const double complex a = array_at(ours, row, col);
            const double complex b = array_at(theirs, row, col);
            require(is_nan(b) ? is_nan(a) : cabs(a - b) <= bound,
                    "%c%s, %d x %d: (%d, %d) is %g%+gi, and not %g%+gi", ours.precision, what,
                    ours.rows, ours.cols, row, col, creal(a), cimag(a), creal(b), cimag(b));
        }
    }
}

void expect_same_bits(struct array a, struct array b)
{
    require(memcmp(a.data, b.data, array_bytes(a)) == 0, "an array of precision %c has changed",
            a.precision);
}

void *scalar(int precision, double complex value)
{
    const struct array array = array_of_nan(precision, 1, 1);
    array_set(array, 0, 0, value);
    return array.data;
}

/* The arguments are followed by ones, which are the options' lengths. */
void call_routine(enum library library, int precision, const char *name,
                  const void *const arguments[MOST_ARGUMENTS])
{
    typedef const void *word;
    typedef void routine_fn(word, word, word, word, word, word, word, word, word, word, word, word,
                            word, word, word, word);
    char symbol[32];
    snprintf(symbol, sizeof symbol, "%c%s_", precision, name);
    routine_fn *routine = (routine_fn *)dlsym(RTLD_DEFAULT, symbol);
    require(routine, "there is no %s", symbol);
    word a[MOST_ARGUMENTS];
    for (int i = 0; i < MOST_ARGUMENTS; i++)
        a[i] = arguments[i] ? arguments[i] : (word)1;

    if (library == THEIRS)
        sluice_shim_begin_passing();
    routine(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], a[12], a[13],
            a[14], a[15]);
    if (library == THEIRS)
        sluice_shim_end_passing();
}
