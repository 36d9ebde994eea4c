/* How one dimension of a matrix is dealt out, block by block, to a row or column of processes. */
#ifndef SCALAPACK_AXIS_H
#define SCALAPACK_AXIS_H

#include <stdint.h>

struct axis {
    int64_t length, first_block, block;
    int source; /* the process that has the first block */
    int processes, me;
    /* Where it starts in the whole matrix, and in this process's part of that. */
    int64_t start, local_start;
};

static inline int64_t lesser(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t greater(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int axis_owner(const struct axis *axis, int64_t index)
{
    if (index < axis->first_block)
        return axis->source;
    return (int)((axis->source + 1 + (index - axis->first_block) / axis->block) % axis->processes);
}

/* How many of the indices below `end` the process has. For its own index, that is the local one. */
static inline int64_t axis_count(const struct axis *axis, int process, int64_t end)
{
    const int64_t head = process == axis->source ? lesser(end, axis->first_block) : 0;
    const int64_t rest = greater(end - axis->first_block, 0);
    const int64_t turn = (process - axis->source - 1 + axis->processes) % axis->processes;
    const int64_t round = axis->block * axis->processes;
    return head + rest / round * axis->block +
           lesser(greater(rest % round - turn * axis->block, 0), axis->block);
}

static inline int64_t axis_mine(const struct axis *axis)
{
    return axis_count(axis, axis->me, axis->length);
}

/* `length` indices from `start` on, counted from 0 again. */
static inline struct axis axis_within(struct axis axis, int64_t start, int64_t length)
{
    struct axis part = axis;
    part.length = length;
    part.first_block = start < axis.first_block
                           ? axis.first_block - start
                           : axis.block - (start - axis.first_block) % axis.block;
    part.source = axis_owner(&axis, start);
    part.start += start;
    part.local_start += axis_count(&axis, axis.me, start);
    return part;
}

#endif
