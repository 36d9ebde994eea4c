/* A thread for each cell. This is also valid C, so that the tests can run it without a GPU. */
#include "smooth.h"

__global__ void smooth(struct smoothing step)
{
    const unsigned x = 1 + threadIdx.x;
    const unsigned y = 1 + blockIdx.x;
    const double *cell = step.from + x + FRAMED * y;
    if (step.at_rim == (x == 1 || x == SIDE || y == 1 || y == SIDE))
        step.to[x + FRAMED * y] = (cell[-1] + cell[1] + cell[-FRAMED] + cell[FRAMED]) / 4;
}
