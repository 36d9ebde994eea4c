/* The argument of the kernels in triangles.cu, shared between them and the host. */
#ifndef SLUICE_DEVICE_CUDA_TRIANGLES_H
#define SLUICE_DEVICE_CUDA_TRIANGLES_H

#include <assert.h>
#include <stddef.h>
#include <stdint.h>

enum {
    SMALL_ORDER = 32, /* the largest triangle that factor_small takes */
    NO_BAD_COLUMN = INT32_MAX
};

/* How a factorization is going, in device memory. */
struct factor_state {
    int32_t info;       /* cuSOLVER's, for the latest block */
    int32_t bad_column; /* the first that broke down, from 1, or NO_BAD_COLUMN */
};

/* A block on the diagonal of a tile. */
struct triangle_args {
    void *block;
    void *packed; /* order x order elements, which hold a lower triangle */
    struct factor_state *state;
    int32_t *verdict; /* in mapped host memory */
    int64_t ld;
    int32_t order;
    int32_t columns_before; /* in the tile */
    int32_t type;           /* a sluice_type */
    int32_t upper;
};

/* The driver cannot check that the host and the kernels agree on this. */
static_assert(sizeof(struct triangle_args) == 56 && offsetof(struct triangle_args, ld) == 32 &&
                  offsetof(struct triangle_args, upper) == 52,
              "the layout of a kernel's argument");

#endif
