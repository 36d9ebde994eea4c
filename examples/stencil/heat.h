/* One time step of the heat equation on one cubic block, by the 7-point stencil. */
#ifndef HEAT_H
#define HEAT_H

#include <sluice/sluice.h>

#ifdef __CUDACC__
#define HEAT_FUNCTION static inline __host__ __device__
#else
#define HEAT_FUNCTION static inline
#endif

/* The diffusivity times the time step, over the square of a cell's width. */
#define RATE 0.125

enum { AXES = 3, BELOW = 0, ABOVE = 1 };

/* In a block, and in a face, the lower axis runs faster. */
struct heat_block {
    double *next;
    const double *now;
    const double *faces[AXES][2]; /* the neighbours' cells that touch this block */
    int64_t side;
};

/* A task's tiles are the next block, the present one, and the six faces. Its value is the side. */
HEAT_FUNCTION struct heat_block heat_block_of(const sluice_tile tiles[], const void *value)
{
    struct heat_block block;
    block.next = (double *)tiles[0].data;
    block.now = (const double *)tiles[1].data;
    for (int face = 0; face < 2 * AXES; face++)
        block.faces[face / 2][face % 2] = (const double *)tiles[2 + face].data;
    block.side = *(const int64_t *)value;
    return block;
}

HEAT_FUNCTION void heat_cell(const struct heat_block *block, int64_t x, int64_t y, int64_t z)
{
    const int64_t n = block->side;
    const int64_t at = x + n * (y + n * z);
    const double *cell = &block->now[at];
    const double around = (x > 0 ? cell[-1] : block->faces[0][BELOW][y + n * z]) +
                          (x < n - 1 ? cell[1] : block->faces[0][ABOVE][y + n * z]) +
                          (y > 0 ? cell[-n] : block->faces[1][BELOW][x + n * z]) +
                          (y < n - 1 ? cell[n] : block->faces[1][ABOVE][x + n * z]) +
                          (z > 0 ? cell[-n * n] : block->faces[2][BELOW][x + n * y]) +
                          (z < n - 1 ? cell[n * n] : block->faces[2][ABOVE][x + n * y]);
    block->next[at] = *cell + RATE * (around - 6 * *cell);
}

SLUICE_BEGIN_DECLS
/* In heat_gpu.cu. */
sluice_body heat_cuda;
SLUICE_END_DECLS

#endif
