/*
 * Loops over equal runs, with a version for each class of sizes. They read the series into
 * variables field by field: a wide load of fields that were just stored one by one would stall.
 */
#include "layout/loops.h"

enum { LINE = 64, LEAST_GATHERED = 64, BATCH = 4 };
/* Between these sizes, a loop of vectors saves the call of memcpy, and matches its rate. */
enum { LONG_RUN = 192, ALIGNED_RUN = 512, VERY_LONG_RUN = 8192 };

#define for_unrolled(index, count)                                                                 \
    _Pragma("GCC unroll 4") for (int64_t(index) = 0; (index) < (count); (index)++)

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
        int64_t at = 0;
        for (; at + LINE <= cut.size; at += LINE)
            memcpy(to + at, from + at, LINE);
        if (cut.size - at > LINE / 2)
            memcpy(to + at, from + at, LINE / 2);
        if (cut.size - at > LINE / 4)
            memcpy(to + cut.size - LINE / 2, from + cut.size - LINE / 2, LINE / 2);
        else
            memcpy(to + cut.size - LINE / 4, from + cut.size - LINE / 4, LINE / 4);
    }
}

SPECIALISED void copy_either_way(char *memory, char *packed, struct cut cut, bool unpacks)
{
    copy_run(unpacks ? memory : packed, unpacks ? packed : memory, cut);
}

/* Short rows are common, so the loop over them is here too. */
SPECIALISED void strided_loop(const struct series *series, struct rows rows, struct cut cut,
                              bool unpacks)
{
    const int64_t count = series->count;
    const int64_t step = series->step;
    const int64_t packed_step = series->packed_step;
    char *const start = series->memory;
    char *packed = series->packed;
    for (int64_t row = 0; row < rows.count; row++) {
        char *memory = start + row * rows.step;
        int64_t left = count;
        for (; left >= BATCH; left -= BATCH, memory += BATCH * step, packed += BATCH * packed_step)
            for_unrolled (i, BATCH)
                copy_either_way(memory + i * step, packed + i * packed_step, cut, unpacks);
        for (; left; left--, memory += step, packed += packed_step)
            copy_either_way(memory, packed, cut, unpacks);
    }
}

/* The offsets of a batch are loaded first, so that no load has to guess about a store before it. */
SPECIALISED void indexed_loop(const struct series *series, struct cut cut, bool unpacks)
{
    const int32_t *offsets = series->offsets;
    const int32_t *const end = offsets + series->count;
    const int64_t packed_step = series->packed_step;
    char *const memory = series->memory;
    char *packed = series->packed;
    for (; end - offsets >= BATCH; offsets += BATCH, packed += BATCH * packed_step) {
        char *runs[BATCH];
        for_unrolled (i, BATCH)
            runs[i] = memory + offsets[i];
        for_unrolled (i, BATCH)
            copy_either_way(runs[i], packed + i * packed_step, cut, unpacks);
    }
    for (; offsets < end; offsets++, packed += packed_step)
        copy_either_way(memory + *offsets, packed, cut, unpacks);
}

SPECIALISED void loop(const struct series *series, struct rows rows, int64_t size, size_t piece)
{
    const struct cut cut = {size, piece};
    if (series->offsets && series->unpacks)
        indexed_loop(series, cut, true);
    else if (series->offsets)
        indexed_loop(series, cut, false);
    else if (series->unpacks)
        strided_loop(series, rows, cut, true);
    else
        strided_loop(series, rows, cut, false);
}

#ifdef __x86_64__
typedef char vector __attribute__((vector_size(32), aligned(1), may_alias));

SPECIALISED void copy_vectors(char *to, const char *from, int count)
{
    vector held[BATCH];
    for_unrolled (i, count)
        held[i] = ((const vector *)from)[i];
    for_unrolled (i, count)
        ((vector *)to)[i] = held[i];
}

/* Stores that straddle cache lines are slow, so a run that is long enough aligns them. */
SPECIALISED void copy_long_run(char *to, const char *from, int64_t size)
{
    const int64_t width = sizeof(vector);
    if (size >= ALIGNED_RUN) {
        const int64_t head = (int64_t)(-(uintptr_t)to % sizeof(vector));
        copy_vectors(to, from, 1);
        to += head;
        from += head;
        size -= head;
    }
    for (; size > BATCH * width; to += BATCH * width, from += BATCH * width, size -= BATCH * width)
        copy_vectors(to, from, BATCH);
    if (size > 2 * width)
        copy_vectors(to, from, 2);
    copy_vectors(to + size - 2 * width, from + size - 2 * width, 2);
}

SPECIALISED void vector_rows(const struct series *series, struct rows rows, int64_t size,
                             bool unpacks)
{
    const int32_t *offsets = series->offsets;
    const int64_t count = series->count;
    const int64_t step = series->step;
    const int64_t packed_step = series->packed_step;
    char *packed = series->packed;
    for (int64_t row = 0; row < rows.count; row++) {
        char *start = series->memory + row * rows.step;
        for (int64_t i = 0; i < count; i++, packed += packed_step) {
            char *memory = start + (offsets ? offsets[i] : i * step);
            copy_long_run(unpacks ? memory : packed, unpacks ? packed : memory, size);
        }
    }
}

__attribute__((target("avx2"))) static void vector_loop(const struct series *series,
                                                        struct rows rows, int64_t size)
{
    if (series->unpacks)
        vector_rows(series, rows, size, true);
    else
        vector_rows(series, rows, size, false);
}
#endif

static void copy_long_runs(const struct series *series, struct rows rows, int64_t size)
{
#ifdef __x86_64__
    if (size < VERY_LONG_RUN && __builtin_cpu_supports("avx2")) {
        vector_loop(series, rows, size);
        return;
    }
#endif
    loop(series, rows, size, 0);
}

__attribute__((noinline)) static void copy_short_runs(const struct series *series, struct rows rows,
                                                      int64_t size)
{
    if (size == 8)
        loop(series, rows, 8, 0);
    else if (size == 4)
        loop(series, rows, 4, 0);
    else if (size == 12)
        loop(series, rows, 12, 0);
    else if (size == 16)
        loop(series, rows, 16, 0);
    else if (size == 24)
        loop(series, rows, 24, 0);
    else if (size > LINE)
        loop(series, rows, size, LINE);
    else if (size > 32)
        loop(series, rows, size, 32);
    else if (size > 16)
        loop(series, rows, size, 16);
    else if (size > 8)
        loop(series, rows, size, 8);
    else if (size > 4)
        loop(series, rows, size, 4);
    else if (size > 1)
        loop(series, rows, size, 2);
    else
        loop(series, rows, 1, 0);
}

void copy_rows_of_runs(const struct series *series, struct rows rows, int64_t size)
{
    if (size >= LONG_RUN)
        copy_long_runs(series, rows, size);
    else
        copy_short_runs(series, rows, size);
}

void copy_runs(const struct series *series, int64_t size)
{
    if (series->offsets && !series->unpacks && (size == 4 || size == 8) &&
        series->packed_step == size && series->count >= LEAST_GATHERED && gathers_win(size))
        gather_runs(series, size);
    else
        copy_rows_of_runs(series, ONE_ROW, size);
}
