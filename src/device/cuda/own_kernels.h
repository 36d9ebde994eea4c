/* The kernels of own_kernels.cu and their arguments, shared between them and the host. */
#ifndef SLUICE_DEVICE_CUDA_OWN_KERNELS_H
#define SLUICE_DEVICE_CUDA_OWN_KERNELS_H

#include <assert.h>
#include <stddef.h>
#include <stdint.h>

#define OWN_KERNELS(X)                                                                             \
    X(PACK_TRIANGLE, pack_triangle)                                                                \
    X(UNPACK_FACTOR, unpack_factor)                                                                \
    X(FACTOR_SMALL, factor_small)                                                                  \
    X(PUBLISH_VERDICT, publish_verdict)                                                            \
    X(COPY_ELEMENTS, copy_elements)                                                                \
    X(ADD_ELEMENTS, add_elements)                                                                  \
    X(SET_ELEMENTS, set_elements)                                                                  \
    X(SWAP_PAIRS, swap_pairs)                                                                      \
    X(COPY_PAIRS, copy_pairs)                                                                      \
    X(INSPECT_LU, inspect_lu)                                                                      \
    X(FINISH_LU, finish_lu)                                                                        \
    X(APPLY_PIVOTS, apply_pivots)                                                                  \
    X(FACTOR_QR, factor_qr)

enum {
    SMALL_ORDER = 32, /* the most columns that our own kernels factor, if there is a choice */
    TEAM_MOST = 256,  /* threads in the one block of finish_lu and factor_qr */
    NO_BAD_COLUMN = INT32_MAX
};

struct number {
    double re, im;
};

/* A tile, or a part of one. */
struct view {
    void *data;
    int64_t rows, cols, ld;
    int32_t type, size; /* a sluice_type, and its bytes */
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

/* to = alpha from + beta to, or with the identity for `from`. */
struct elementwise_args {
    struct view from, to;
    struct number alpha, beta;
    int64_t least, most; /* the bounds on row - column of the elements to write */
    int64_t diagonal;
    int32_t transposes, conjugates;
};

/* See `struct row_pairs` and `struct row_buffer`. When rows are copied, Y is the buffer. */
struct pairs_args {
    struct view X, Y;
    const int32_t *words;
    int64_t pairs_at, first_segment, end_segment, base_segment;
    int32_t member, to_buffer;
};

/* A block of a panel's columns, from the diagonal down. */
struct lu_args {
    struct view block;
    struct view saved; /* as it was before cuSOLVER factored it; without data if that did not */
    int64_t *pivots;   /* the block's own */
    struct factor_state *state;
    int64_t first; /* its first row and column in the panel */
};

/* The pivots from `first` to `end`, for the columns of the panel that did not choose them. */
struct pivots_args {
    struct view panel;
    const int64_t *pivots;
    int64_t first, end;
};

struct qr_args {
    struct view block, T;
};

/* The driver cannot check that the host and the kernels agree on these. */
static_assert(sizeof(struct triangle_args) == 56 && offsetof(struct triangle_args, ld) == 32 &&
                  offsetof(struct triangle_args, upper) == 52 && sizeof(struct view) == 40 &&
                  sizeof(struct elementwise_args) == 144 && sizeof(struct pairs_args) == 128 &&
                  sizeof(struct lu_args) == 104 && sizeof(struct pivots_args) == 64,
              "the layout of a kernel's argument");

#endif
