/*
 * Transposes, in squares that use up each cache line that they touch on either side. Nothing then
 * has to stay in the cache, which strides of a power of two would not allow.
 */
#include "base/number.h"
#include "layout/loops.h"

/* A band's rows are few enough for their pages to stay in the TLB. */
enum { BAND = 256 };
/* Beyond the second cache, the rows are too many streams for the hardware to prefetch. */
enum { LEAST_PREFETCHED = 512 * 1024, LINE = 64 };

SPECIALISED void copy_cells(const struct transpose *t, int64_t a0, int64_t b0, int64_t as,
                            int64_t bs, int64_t size)
{
    for (int64_t a = a0; a < a0 + as; a++) {
        char *to = t->to + a * t->to_step + b0 * size;
        const char *from = t->from + a * size + b0 * t->from_step;
#pragma GCC unroll 8
        for (int64_t b = 0; b < bs; b++)
            memcpy(to + b * size, from + b * t->from_step, (size_t)size);
    }
}

/* The square that follows this one in its band's next strip. */
SPECIALISED void prefetch_cells(const struct transpose *t, int64_t a, int64_t b, int64_t side,
                                int64_t size)
{
    for (int64_t i = 0; i < side; i++) {
        __builtin_prefetch(t->from + a * size + LINE + (b + i) * t->from_step, 0, 2);
        __builtin_prefetch(t->to + (a + side + i) * t->to_step + b * size, 1, 2);
    }
}

SPECIALISED void transpose_in_squares(struct transpose t, int64_t size, int64_t side)
{
    const int64_t prefetched = t.as * t.bs * size >= LEAST_PREFETCHED ? t.as - 2 * side : 0;
    for (int64_t band = 0; band < t.bs; band += BAND) {
        const int64_t end = min64(band + BAND, t.bs);
        for (int64_t a = 0; a < t.as; a += side) {
            const int64_t as = min64(side, t.as - a);
            int64_t b = band;
            for (; a < prefetched && b + side <= end; b += side) {
                prefetch_cells(&t, a, b, side, size);
                copy_cells(&t, a, b, side, side, size);
            }
            for (; b + side <= end; b += side)
                copy_cells(&t, a, b, as, side, size);
            if (b < end)
                copy_cells(&t, a, b, as, end - b, size);
        }
    }
}

void transpose(const struct transpose *cells, int64_t size)
{
    if (size == 4)
        transpose_in_squares(*cells, 4, 8);
    else if (size == 8)
        transpose_in_squares(*cells, 8, 8);
    else
        transpose_in_squares(*cells, 16, 4);
}
