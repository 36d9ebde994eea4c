/* The matrix of support.py's kernel(), as a user's C function for sluice.factor. */
#include <math.h>
#include <sluice/matrix.h>

SLUICE_API sluice_fill fill_kernel;

sluice_status fill_kernel(void *context, const sluice_tile *tile)
{
    const double length = *(const double *)context;
    double *elements = tile->data;
    if (length <= 0)
        return sluice_fail(SLUICE_EKERNEL, "the length must be positive");
    for (int64_t j = 0; j < tile->cols; j++) {
        for (int64_t i = 0; i < tile->rows; i++) {
            const int64_t distance = tile->first_row + i - tile->first_col - j;
            elements[i + j * tile->ld] = 1 / (1 + fabs((double)distance) / length) + !distance;
        }
    }
    return SLUICE_OK;
}
