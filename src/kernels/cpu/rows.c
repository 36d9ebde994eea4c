/* Exchanging and copying rows. They go column by column, which is how tiles lie in memory. */
#include "kernels/cpu/cpu.h"

#include <string.h>

enum { LARGEST_ELEMENT = 16 };

struct pair_list {
    const int32_t *rows; /* two for each pair */
    int64_t count;
};

static struct pair_list list_of(const struct row_pairs *pairs)
{
    const int64_t first = pairs->words[pairs->first_segment];
    return (struct pair_list){&pairs->words[pairs->pairs_at + 2 * first],
                              pairs->words[pairs->end_segment] - first};
}

/* The rows are scattered, so those of the next columns are asked for in good time. */
__attribute__((always_inline)) static inline void
swap_in_columns(struct pair_list list, const sluice_tile *X, const sluice_tile *Y, int64_t left,
                int cols, int64_t size)
{
    char *const x_columns = (char *)X->data + left * X->ld * size;
    char *const y_columns = (char *)Y->data + left * Y->ld * size;
    const int64_t x_step = X->ld * size;
    const int64_t y_step = Y->ld * size;
    const int64_t ahead = left + 2 * cols <= X->cols ? cols * y_step : 0;
    for (const int32_t *pair = list.rows; pair < list.rows + 2 * list.count; pair += 2) {
        char *x = x_columns + pair[0] * size;
        char *y = y_columns + pair[1] * size;
#pragma GCC unroll 8
        for (int col = 0; col < cols; col++) {
            char held[LARGEST_ELEMENT];
            __builtin_prefetch(y + col * y_step + ahead, 1);
            memcpy(held, x + col * x_step, (size_t)size);
            memcpy(x + col * x_step, y + col * y_step, (size_t)size);
            memcpy(y + col * y_step, held, (size_t)size);
        }
    }
}

__attribute__((always_inline)) static inline void
swap_all(struct pair_list list, const sluice_tile *X, const sluice_tile *Y, int64_t size)
{
    enum { AT_ONCE = 4 };
    int64_t left = 0;
    for (; left + AT_ONCE <= X->cols; left += AT_ONCE)
        swap_in_columns(list, X, Y, left, AT_ONCE, size);
    for (; left < X->cols; left++)
        swap_in_columns(list, X, Y, left, 1, size);
}

sluice_status cpu_swap_rows(sluice_task *task, const struct row_pairs *pairs, const sluice_tile *X,
                            const sluice_tile *Y)
{
    (void)task;
    /* With a constant size, each copy is one instruction. */
    const size_t size = sluice_type_size(X->type);
    if (size == 4)
        swap_all(list_of(pairs), X, Y, 4);
    else if (size == 8)
        swap_all(list_of(pairs), X, Y, 8);
    else
        swap_all(list_of(pairs), X, Y, LARGEST_ELEMENT);
    return SLUICE_OK;
}

/* A cache line of the buffer is filled at once, from so many columns of the tile. */
enum { COLUMNS_AT_ONCE = 16 };

static inline void copy_all(struct pair_list list, const sluice_tile *X, const sluice_tile *buffer,
                            bool to_buffer, int64_t size)
{
    for (int64_t left = 0; left < X->cols; left += COLUMNS_AT_ONCE) {
        for (int64_t pair = 0; pair < list.count; pair++) {
            for (int64_t col = left; col < X->cols && col < left + COLUMNS_AT_ONCE; col++) {
                char *x = (char *)X->data + (list.rows[2 * pair] + col * X->ld) * size;
                char *held = (char *)buffer->data + (col + pair * buffer->ld) * size;
                memcpy(to_buffer ? held : x, to_buffer ? x : held, (size_t)size);
            }
        }
    }
}

sluice_status cpu_copy_rows(sluice_task *task, const struct row_pairs *pairs, const sluice_tile *X,
                            const struct row_buffer *buffer, bool to_buffer)
{
    (void)task;
    struct pair_list list = list_of(pairs);
    list.rows += buffer->member;
    const int64_t skipped = pairs->words[pairs->first_segment] - pairs->words[buffer->base_segment];
    const sluice_tile held = tile_part(buffer->tile, 0, skipped, X->cols, list.count);
    const size_t size = sluice_type_size(X->type);
    if (size == 4)
        copy_all(list, X, &held, to_buffer, 4);
    else if (size == 8)
        copy_all(list, X, &held, to_buffer, 8);
    else
        copy_all(list, X, &held, to_buffer, LARGEST_ELEMENT);
    return SLUICE_OK;
}
