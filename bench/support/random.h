/* Random matrices that need no memory: any element can be had at any time, on any rank. */
#ifndef BENCH_RANDOM_H
#define BENCH_RANDOM_H

#include <sluice/data.h>

/* Element (i, j) of the matrix numbered `seed`. It is uniform between -1/2 and 1/2. */
static inline double random_element(int seed, int64_t i, int64_t j)
{
    const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t bits = (((uint64_t)seed << 56 ^ (uint64_t)j << 28 ^ (uint64_t)i) + 1) * odd;
    bits = (bits ^ bits >> 32) * odd;
    bits = (bits ^ bits >> 29) * odd;
    return (double)(int64_t)(bits >> 11) * 0x1p-53 - 0.5;
}

/* Write the elements of that matrix which the tile covers. */
static inline void random_fill(int seed, const sluice_tile *tile)
{
    double *data = tile->data;
    for (int64_t c = 0; c < tile->cols; c++)
        for (int64_t r = 0; r < tile->rows; r++)
            data[r + c * tile->ld] = random_element(seed, tile->first_row + r, tile->first_col + c);
}

#endif
