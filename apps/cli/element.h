/* The four number types, and elements of tiles of any of them. */
#ifndef SLUICE_CLI_ELEMENT_H
#define SLUICE_CLI_ELEMENT_H

#include <complex.h>
#include <math.h>
#include <sluice/data.h>
#include <stdbool.h>

static inline bool type_is_complex(sluice_type type)
{
    return type == SLUICE_C64 || type == SLUICE_C128;
}

static inline bool type_is_single(sluice_type type)
{
    return type == SLUICE_F32 || type == SLUICE_C64;
}

static inline sluice_type type_with(bool is_complex, bool is_single)
{
    if (is_complex)
        return is_single ? SLUICE_C64 : SLUICE_C128;
    return is_single ? SLUICE_F32 : SLUICE_F64;
}

static inline const char *precision_name(sluice_type type)
{
    return type_is_single(type) ? "single" : "double";
}

static inline int64_t smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

/* CMPLX, which not every compiler is given. Unlike x + y * I, it keeps an infinite y out of x. */
static inline double complex make_complex(double real, double imaginary)
{
    return __builtin_complex(real, imaginary);
}

static inline bool is_finite(double complex value)
{
    return isfinite(creal(value)) && isfinite(cimag(value));
}

static inline double complex element_get(const sluice_tile *tile, int64_t row, int64_t col)
{
    const int64_t index = row + col * tile->ld;
    switch (tile->type) {
    case SLUICE_F32:
        return ((const float *)tile->data)[index];
    case SLUICE_F64:
        return ((const double *)tile->data)[index];
    case SLUICE_C64:
        return ((const float complex *)tile->data)[index];
    default:
        return ((const double complex *)tile->data)[index];
    }
}

/* A real tile takes the real part. */
static inline void element_set(const sluice_tile *tile, int64_t row, int64_t col,
                               double complex value)
{
    const int64_t index = row + col * tile->ld;
    switch (tile->type) {
    case SLUICE_F32:
        ((float *)tile->data)[index] = (float)creal(value);
        break;
    case SLUICE_F64:
        ((double *)tile->data)[index] = creal(value);
        break;
    case SLUICE_C64:
        ((float complex *)tile->data)[index] = (float complex)value;
        break;
    default:
        ((double complex *)tile->data)[index] = value;
    }
}

#endif
