/* The four number types, and elements of tiles of any of them. */
#ifndef SLUICE_CLI_ELEMENT_H
#define SLUICE_CLI_ELEMENT_H

#include <complex.h>
#include <float.h>
#include <math.h>
#include <sluice/data.h>
#include <stdbool.h>

/* A loop over this many independent sums is one that compilers turn into vector instructions. */
enum { LANES = 8 };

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

/* The type that holds the values of both. */
static inline sluice_type type_for_both(sluice_type a, sluice_type b)
{
    return type_with(type_is_complex(a) || type_is_complex(b),
                     type_is_single(a) && type_is_single(b));
}

static inline double type_epsilon(sluice_type type)
{
    return type_is_single(type) ? FLT_EPSILON : DBL_EPSILON;
}

/* The real operations in one of this type. */
static inline double type_flops(sluice_type type)
{
    return type_is_complex(type) ? 4 : 1;
}

static inline const char *precision_name(sluice_type type)
{
    return type_is_single(type) ? "single" : "double";
}

static inline const char *symmetry_name(sluice_type type)
{
    return type_is_complex(type) ? "Hermitian" : "symmetric";
}

static inline int64_t smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t greater(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* CMPLX, which not every compiler is given. Unlike x + y * I, it keeps an infinite y out of x. */
static inline double complex make_complex(double real, double imaginary)
{
    return __builtin_complex(real, imaginary);
}

/* Both parts lie within 1/2 of zero, and have few enough bits to be exact in every type. */
static inline double complex random_at(int64_t row, int64_t col)
{
    uint64_t bits = ((uint64_t)row << 32 | (uint64_t)col) * UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    return make_complex((double)(bits >> 44) * 0x1p-20 - 0.5,
                        (double)(bits >> 24 & 0xfffff) * 0x1p-20 - 0.5);
}

static inline bool is_finite(double complex value)
{
    return isfinite(creal(value)) && isfinite(cimag(value));
}

static inline void *element_address(const sluice_tile *tile, int64_t row, int64_t col)
{
    return (char *)tile->data + (row + col * tile->ld) * (int64_t)sluice_type_size(tile->type);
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
