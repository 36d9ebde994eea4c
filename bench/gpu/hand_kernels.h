/* The argument of the kernels in hand_kernels.cu. */
#ifndef BENCH_GPU_HAND_KERNELS_H
#define BENCH_GPU_HAND_KERNELS_H

#include <stdint.h>

/* A message is `rows` rows of `width` words. Row i begins at `stride` times i, or at list[i]. */
struct rows_args {
    void *array, *packed;
    const int *list;
    int64_t pitch; /* the words from one message's array to the next */
    uint32_t rows, width, stride;
    int messages, word_bytes, unpacks;
};

#endif
