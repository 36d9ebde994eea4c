/*
 * The pack kernel that an application's author would write: a thread for each word, and a row of
 * the grid for each message. This file is also valid C, so that the tests' double can run it.
 */
#include "hand_kernels.h"

#ifdef __CUDACC__
#define KERNEL extern "C" __global__
#endif

typedef uint32_t word_4;
typedef uint64_t word_8;
typedef struct __attribute__((aligned(16))) {
    uint64_t low, high;
} word_16;

#define MOVE_ROWS(bytes)                                                                           \
    KERNEL void move_rows_##bytes(struct rows_args args)                                           \
    {                                                                                              \
        const uint32_t i = blockIdx.x * blockDim.x + threadIdx.x, words = args.rows * args.width;  \
        if (i >= words)                                                                            \
            return;                                                                                \
        const uint32_t row = args.width == 1 ? i : i / args.width;                                 \
        const int64_t start = args.list ? args.list[row] : (int64_t)row * args.stride;             \
        word_##bytes *item =                                                                       \
            (word_##bytes *)args.array + blockIdx.y * args.pitch + start + (i - row * args.width); \
        word_##bytes *packed = (word_##bytes *)args.packed + (int64_t)blockIdx.y * words + i;      \
        if (args.unpacks)                                                                          \
            *item = *packed;                                                                       \
        else                                                                                       \
            *packed = *item;                                                                       \
    }

MOVE_ROWS(4)
MOVE_ROWS(8)
MOVE_ROWS(16)
