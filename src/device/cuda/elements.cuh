/* Kernels see every element as a double complex number, so one body serves all four types. */
#ifndef SLUICE_DEVICE_CUDA_ELEMENTS_CUH
#define SLUICE_DEVICE_CUDA_ELEMENTS_CUH

#include "device/cuda/own_kernels.h"

#include <float.h>
#include <math.h>
#include <sluice/data.h>

#ifdef __CUDACC__
#define KERNEL extern "C" __global__
#endif

/* NOLINTBEGIN(bugprone-macro-parentheses): they declare their indices */
#define FOR_MY_INDICES(index, count, axis)                                                         \
    for (int64_t index = (int64_t)blockIdx.axis * blockDim.axis + threadIdx.axis; index < (count); \
         index += (int64_t)gridDim.axis * blockDim.axis)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Runs its block with `i` and `j` set to each element that falls to this thread. */
#define FOR_MY_ELEMENTS(i, rows, j, cols) FOR_MY_INDICES(j, cols, y) FOR_MY_INDICES(i, rows, x)

static __device__ struct number load(const void *array, int64_t at, int type)
{
    const float *floats = (const float *)array;
    const double *doubles = (const double *)array;
    struct number x = {0, 0};
    if (type == SLUICE_F32) {
        x.re = floats[at];
    } else if (type == SLUICE_F64) {
        x.re = doubles[at];
    } else if (type == SLUICE_C64) {
        x.re = floats[2 * at];
        x.im = floats[2 * at + 1];
    } else {
        x.re = doubles[2 * at];
        x.im = doubles[2 * at + 1];
    }
    return x;
}

static __device__ void store(void *array, int64_t at, int type, struct number x)
{
    float *floats = (float *)array;
    double *doubles = (double *)array;
    if (type == SLUICE_F32) {
        floats[at] = (float)x.re;
    } else if (type == SLUICE_F64) {
        doubles[at] = x.re;
    } else if (type == SLUICE_C64) {
        floats[2 * at] = (float)x.re;
        floats[2 * at + 1] = (float)x.im;
    } else {
        doubles[2 * at] = x.re;
        doubles[2 * at + 1] = x.im;
    }
}

static __device__ struct number read_at(const struct view *A, int64_t i, int64_t j)
{
    return load(A->data, i + j * A->ld, A->type);
}

static __device__ void write_at(const struct view *A, int64_t i, int64_t j, struct number x)
{
    store(A->data, i + j * A->ld, A->type, x);
}

/* An element of any type, integers too, to be moved as it is. */
struct bits {
    uint64_t low, high;
};

static __device__ struct bits read_bits(const struct view *A, int64_t i, int64_t j)
{
    const int64_t at = i + j * A->ld;
    struct bits x = {0, 0};
    if (A->size == 1) {
        x.low = ((const uint8_t *)A->data)[at];
    } else if (A->size == 4) {
        x.low = ((const uint32_t *)A->data)[at];
    } else if (A->size == 8) {
        x.low = ((const uint64_t *)A->data)[at];
    } else {
        x.low = ((const uint64_t *)A->data)[2 * at];
        x.high = ((const uint64_t *)A->data)[2 * at + 1];
    }
    return x;
}

static __device__ void write_bits(const struct view *A, int64_t i, int64_t j, struct bits x)
{
    const int64_t at = i + j * A->ld;
    if (A->size == 1) {
        ((uint8_t *)A->data)[at] = (uint8_t)x.low;
    } else if (A->size == 4) {
        ((uint32_t *)A->data)[at] = (uint32_t)x.low;
    } else if (A->size == 8) {
        ((uint64_t *)A->data)[at] = x.low;
    } else {
        ((uint64_t *)A->data)[2 * at] = x.low;
        ((uint64_t *)A->data)[2 * at + 1] = x.high;
    }
}

static __device__ void exchange(const struct view *X, int64_t x_row, const struct view *Y,
                                int64_t y_row, int64_t col)
{
    const struct bits x = read_bits(X, x_row, col);
    const struct bits y = read_bits(Y, y_row, col);
    write_bits(X, x_row, col, y);
    write_bits(Y, y_row, col, x);
}

static __device__ struct number number_of(double re, double im)
{
    const struct number x = {re, im};
    return x;
}

static __device__ bool equals(struct number x, double real)
{
    return x.re == real && x.im == 0;
}

static __device__ struct number conjugate(struct number x)
{
    return number_of(x.re, -x.im);
}

static __device__ struct number plus(struct number x, struct number y)
{
    return number_of(x.re + y.re, x.im + y.im);
}

static __device__ struct number minus(struct number x, struct number y)
{
    return number_of(x.re - y.re, x.im - y.im);
}

/* A real factor's zero is left out, as it would turn an infinity into NaN. */
static __device__ struct number times(struct number factor, struct number x)
{
    if (factor.im == 0)
        return number_of(factor.re * x.re, x.im == 0 ? x.im : factor.re * x.im);
    return number_of(factor.re * x.re - factor.im * x.im, factor.re * x.im + factor.im * x.re);
}

static __device__ struct number over_real(struct number x, double divisor)
{
    return number_of(x.re / divisor, x.im / divisor);
}

/* Scaled so that no square overflows. */
static __device__ struct number over(struct number x, struct number divisor)
{
    if (divisor.im == 0)
        return over_real(x, divisor.re);
    const double scale = fmax(fabs(divisor.re), fabs(divisor.im));
    const struct number unit = over_real(divisor, scale);
    return over_real(times(conjugate(unit), over_real(x, scale)),
                     unit.re * unit.re + unit.im * unit.im);
}

#endif
