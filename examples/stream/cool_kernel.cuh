/* A block for each column. This is also valid C, so that the tests can run it without a GPU. */
#include "cool.h"

__global__ void cool_tile(sluice_tile tile)
{
    double *column = (double *)tile.data + blockIdx.x * tile.ld;
    for (int64_t row = threadIdx.x; row < tile.rows; row += blockDim.x)
        column[row] = COOLED(column[row]);
}
