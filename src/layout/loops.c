/* Loops over equal runs, with a version for each class of sizes. */
#include "layout/loops.h"

enum { LINE = 64, LONGEST_INLINE = 2048, LEAST_GATHERED = 64 };

/* How a run is copied: whole if `piece` is 0, and else in pieces, of which the last overlaps. */
struct cut {
    int64_t size;
    size_t piece;
};

SPECIALISED void copy_run(char *to, const char *from, struct cut cut)
{
    if (!cut.piece) {
        memcpy(to, from, (size_t)cut.size);
    } else if (cut.piece < LINE) {
        copy_ends(to, from, cut.size, cut.piece);
    } else {
        const int64_t last = cut.size - LINE;
        for (int64_t at = 0; at < last; at += LINE)
            memcpy(to + at, from + at, LINE);
        memcpy(to + last, from + last, LINE);
    }
}

SPECIALISED void strided_loop(const struct series *series, struct cut cut)
{
    const bool unpacks = series->unpacks;
    char *to = unpacks ? series->memory : series->packed;
    const char *from = unpacks ? series->packed : series->memory;
    const int64_t to_step = unpacks ? series->step : series->packed_step;
    const int64_t from_step = unpacks ? series->packed_step : series->step;
    const int64_t count = series->count;
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; i++)
        copy_run(to + i * to_step, from + i * from_step, cut);
}

SPECIALISED void indexed_loop(const struct series *series, struct cut cut)
{
    const struct series s = *series; /* which no store can then be taken to change */
    if (s.unpacks) {
#pragma GCC unroll 4
        for (int64_t i = 0; i < s.count; i++)
            copy_run(s.memory + s.offsets[i], s.packed + i * s.packed_step, cut);
    } else {
#pragma GCC unroll 4
        for (int64_t i = 0; i < s.count; i++)
            copy_run(s.packed + i * s.packed_step, s.memory + s.offsets[i], cut);
    }
}

SPECIALISED void loop(const struct series *series, bool is_indexed, int64_t size, size_t piece)
{
    if (is_indexed)
        indexed_loop(series, (struct cut){size, piece});
    else
        strided_loop(series, (struct cut){size, piece});
}

SPECIALISED void loop_by_size(const struct series *series, bool is_indexed, int64_t size)
{
    if (size > LONGEST_INLINE)
        loop(series, is_indexed, size, 0);
    else if (size > LINE)
        loop(series, is_indexed, size, LINE);
    else if (size == 8)
        loop(series, is_indexed, 8, 0);
    else if (size == 4)
        loop(series, is_indexed, 4, 0);
    else if (size == 16)
        loop(series, is_indexed, 16, 0);
    else if (size == 12)
        loop(series, is_indexed, 12, 0);
    else if (size == 24)
        loop(series, is_indexed, 24, 0);
    else if (size > 32)
        loop(series, is_indexed, size, 32);
    else if (size > 16)
        loop(series, is_indexed, size, 16);
    else if (size > 8)
        loop(series, is_indexed, size, 8);
    else if (size > 4)
        loop(series, is_indexed, size, 4);
    else if (size > 1)
        loop(series, is_indexed, size, 2);
    else
        loop(series, is_indexed, 1, 0);
}

void copy_indexed_runs(const struct series *series, int64_t size)
{
    loop_by_size(series, true, size);
}

static void copy_or_gather(struct series series, int64_t size)
{
    const int64_t done = gathers_win(size) ? gather_runs(&series, size) : 0;
    series.offsets += done;
    series.packed += done * size;
    series.count -= done;
    copy_indexed_runs(&series, size);
}

void copy_runs(const struct series *series, int64_t size)
{
    if (!series->offsets)
        loop_by_size(series, false, size);
    else if ((size == 4 || size == 8) && !series->unpacks && series->packed_step == size &&
             series->count >= LEAST_GATHERED)
        copy_or_gather(*series, size);
    else
        copy_indexed_runs(series, size);
}
