#include "host.h"

#include <sluice/task.h>
#include <string.h>

enum { BYTES_A_SLICE = 4096 };

static char *address_of(struct array array, int64_t row, int64_t col)
{
    return (char *)array.data + (row + col * array.ld) * (int64_t)sluice_type_size(array.type);
}

sluice_scalar host_scalar(sluice_type type, const void *value)
{
    const float *floats = value;
    const double *doubles = value;
    sluice_scalar scalar = sluice_real(is_single(type) ? floats[0] : doubles[0]);
    if (is_complex(type))
        scalar.im = is_single(type) ? floats[1] : doubles[1];
    return scalar;
}

sluice_scalar host_element(struct array array, int64_t row, int64_t col)
{
    return host_scalar(array.type, address_of(array, row, col));
}

int host_first_zero(struct array array, int order)
{
    for (int i = 0; i < order; i++) {
        const sluice_scalar pivot = host_element(array, i, i);
        if (pivot.re == 0 && pivot.im == 0)
            return i + 1;
    }
    return 0;
}

void host_make_diagonal_real(struct array array, int order)
{
    const size_t half = sluice_type_size(array.type) / 2;
    for (int i = 0; is_complex(array.type) && i < order; i++)
        memset(address_of(array, i, i) + half, 0, half);
}

void host_scale(struct array array, int rows, int cols, double factor)
{
    const int64_t count = (int64_t)rows * (is_complex(array.type) ? 2 : 1);
    for (int col = 0; factor != 1 && col < cols; col++) {
        void *column = address_of(array, 0, col);
        for (int64_t i = 0; i < count; i++) {
            if (is_single(array.type))
                ((float *)column)[i] = (float)(((float *)column)[i] * factor);
            else
                ((double *)column)[i] *= factor;
        }
    }
}

static void swap(char *a, char *b, size_t bytes)
{
    char held[BYTES_A_SLICE];
    if (a == b)
        return;
    memcpy(held, a, bytes);
    memcpy(a, b, bytes);
    memcpy(b, held, bytes);
}

void host_swap_rows(struct array array, int n, int cols, const int ipiv[], bool backwards)
{
    for (int col = 0; col < cols; col++) {
        for (int step = 0; step < n; step++) {
            const int row = backwards ? n - 1 - step : step;
            swap(address_of(array, row, col), address_of(array, ipiv[row] - 1, col),
                 sluice_type_size(array.type));
        }
    }
}

struct swapping {
    struct array array;
    int n;
    const int *ipiv;
};

static int64_t column_bytes(const struct swapping *swapping)
{
    return swapping->n * (int64_t)sluice_type_size(swapping->array.type);
}

/* As in LAPACK's getri, the last pivot is not read. */
static sluice_status swap_band(void *context, int64_t index)
{
    const struct swapping *swapping = context;
    const int64_t offset = index * BYTES_A_SLICE;
    const int64_t rest = column_bytes(swapping) - offset;
    for (int col = swapping->n - 2; col >= 0; col--)
        swap(address_of(swapping->array, 0, col) + offset,
             address_of(swapping->array, 0, swapping->ipiv[col] - 1) + offset,
             (size_t)(rest < BYTES_A_SLICE ? rest : BYTES_A_SLICE));
    return SLUICE_OK;
}

static sluice_status swap_bands(sluice_task *task, const sluice_tile tiles[], const void *value)
{
    (void)tiles;
    struct swapping swapping = *(const struct swapping *)value;
    const int64_t bands = (column_bytes(&swapping) + BYTES_A_SLICE - 1) / BYTES_A_SLICE;
    return sluice_task_slices(task, bands, swap_band, &swapping);
}

sluice_status host_swap_columns(sluice_flow *flow, struct array array, int n, const int ipiv[])
{
    static const sluice_kernel kernel = {.name = "swap columns", .cpu = swap_bands};
    const struct swapping swapping = {array, n, ipiv};
    sluice_submit(flow, &kernel, SLUICE_VALUE(swapping));
    return sluice_wait(flow);
}
