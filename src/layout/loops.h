/* The innermost loops of packing on the host. */
#ifndef SLUICE_LAYOUT_LOOPS_H
#define SLUICE_LAYOUT_LOOPS_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* With a constant size, the copies in such a function become a few instructions. */
#define SPECIALISED __attribute__((always_inline)) static inline

/* `count` like things, in the caller's memory and in the packed bytes. */
struct series {
    char *memory;
    int64_t step;
    const int32_t *offsets; /* in the place of `step`; or NULL */
    char *packed;
    int64_t packed_step;
    int64_t count;
    bool unpacks;
};

/* Its things are runs of `size` bytes. */
void copy_runs(const struct series *series, int64_t size);

/* Cell (a, b) goes from `from + a size + b from_step` to `to + b size + a to_step`. */
struct transpose {
    char *to;
    const char *from;
    int64_t to_step, from_step;
    int64_t as, bs;
};

static inline bool can_transpose(int64_t size)
{
    return size == 4 || size == 8 || size == 16;
}

void transpose(const struct transpose *cells, int64_t size);

/*
 * Pack a dense series of indexed runs of 4 or 8 bytes with the CPU's gathers, and return how many
 * it packed. That is none where the CPU lacks them.
 */
int64_t gather_runs(const struct series *series, int64_t size);
/* Whether that beats single loads. It differs with the CPU and its microcode, so it is timed once.
 */
bool gathers_win(int64_t size);
/* What they must beat: copy_runs() for an indexed series, without them. */
void copy_indexed_runs(const struct series *series, int64_t size);

/* A run of one to two pieces, as two that may overlap. */
SPECIALISED void copy_ends(char *to, const char *from, int64_t size, size_t piece)
{
    const int64_t last = size - (int64_t)piece;
    memcpy(to, from, piece);
    memcpy(to + last, from + last, piece);
}

/* For runs whose sizes differ. Short ones are not worth a call. */
SPECIALISED void copy_any_run(char *to, const char *from, int64_t size)
{
    if (size > 32 || size < 4)
        memcpy(to, from, (size_t)size);
    else if (size >= 16)
        copy_ends(to, from, size, 16);
    else if (size >= 8)
        copy_ends(to, from, size, 8);
    else
        copy_ends(to, from, size, 4);
}

#endif
