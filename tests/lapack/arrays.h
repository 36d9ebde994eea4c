/* Padded arrays of any precision, and calls of the shim's and the real routines on them. */
#ifndef SLUICE_TESTS_LAPACK_ARRAYS_H
#define SLUICE_TESTS_LAPACK_ARRAYS_H

#include "support/test.h"

#include <complex.h>
#include <stdbool.h>

/* What the routines may not touch is NaN, so that a read shows as well as a write. */
struct array {
    int precision; /* 's', 'd', 'c' or 'z' */
    int rows, cols, ld;
    void *data;
};

/* Arrays last until the process ends. */
struct array array_of_nan(int precision, int rows, int cols);
struct array array_random(int precision, int rows, int cols);
/* Only the triangle `uplo` is set, of a Hermitian positive definite matrix. */
struct array array_definite(int precision, int order, const char *uplo);
struct array array_copy(struct array array);

double complex array_at(struct array array, int row, int col);
void array_set(struct array array, int row, int col, double complex value);
void array_scale(struct array array, double factor);

/* They must have NaN in the same places, the padding too, and agree elsewhere to some roundings. */
void expect_close(struct array ours, struct array theirs, const char *what);
void expect_same_bits(struct array a, struct array b);

/* The address of a scalar, which lasts until the process ends. */
void *scalar(int precision, double complex value);

static inline bool is_real(int precision)
{
    return precision == 's' || precision == 'd';
}

static inline bool is_double(int precision)
{
    return precision == 'd' || precision == 'z';
}

static inline const char *adjoint_letter(int precision)
{
    return is_real(precision) ? "T" : "C";
}

enum library { OURS, THEIRS };
enum { MOST_ARGUMENTS = 16 };

void call_routine(enum library library, int precision, const char *name,
                  const void *const arguments[MOST_ARGUMENTS]);

#define CALL(library, precision, name, ...)                                                        \
    call_routine(library, precision, name, (const void *const[MOST_ARGUMENTS]){__VA_ARGS__})
#define INT(value) (&(const int){value})
#define ARRAY(array) (array).data, &(array).ld

#endif
