#include "generated.h"

#include "element.h"

static sluice_status read_dominant(void *context, const sluice_tile *tile)
{
    const float diagonal = (float)*(const int64_t *)context;
    for (int64_t col = 0; col < tile->cols; col++) {
        for (int64_t row = tile->part == SLUICE_LOWER ? col : 0; row < tile->rows; row++) {
            const int64_t i = tile->first_row + row;
            const int64_t j = tile->first_col + col;
            const double complex value = i > j ? random_at(i, j) : conj(random_at(j, i));
            element_set(tile, row, col, i == j ? diagonal : value);
        }
    }
    return SLUICE_OK;
}

static sluice_status read_hollow(void *context, const sluice_tile *tile)
{
    const bool is_scalar = *(const int64_t *)context == 1; /* which must not be zero */
    for (int64_t col = 0; col < tile->cols; col++) {
        for (int64_t row = 0; row < tile->rows; row++) {
            const int64_t i = tile->first_row + row;
            const int64_t j = tile->first_col + col;
            element_set(tile, row, col, i == j && !is_scalar ? 0 : random_at(i, j));
        }
    }
    return SLUICE_OK;
}

static struct source generated(int64_t *order, sluice_type type, sluice_fill *read)
{
    return (struct source){.name = "the generated matrix",
                           .rows = *order,
                           .cols = *order,
                           .type = type,
                           .read = read,
                           .context = order};
}

struct source generated_dominant(int64_t *order, sluice_type type)
{
    return generated(order, type, read_dominant);
}

struct source generated_hollow(int64_t *order, sluice_type type)
{
    return generated(order, type, read_hollow);
}
