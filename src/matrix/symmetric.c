#include "matrix/symmetric.h"

#include "base/number.h"

#include <math.h>

static int64_t pairs_of(int64_t classes)
{
    return classes * (classes - 1) / 2;
}

/* The most classes that make no more than `pairs` pairs. */
static int classes_within(int pairs)
{
    return (int)((1 + sqrt(1 + 8.0 * pairs)) / 2);
}

struct symmetric symmetric_within(int ranks)
{
    const int side = classes_within(ranks);
    return (struct symmetric){side, side % 2 == 0 && pairs_of(side) + side / 2 <= ranks};
}

int symmetric_ranks(struct symmetric pattern)
{
    return (int)pairs_of(pattern.side) + (pattern.is_basic ? pattern.side / 2 : 0);
}

int symmetric_ranks_in_line(struct symmetric pattern)
{
    return pattern.side - 1 + pattern.is_basic;
}

/* The two classes of the tile's owner are j's and this one. */
static int64_t other_class(struct symmetric pattern, int64_t i, int64_t j)
{
    const int64_t r = pattern.side;
    if (i % r != j % r)
        return i % r;
    /* The turn moves on both down and across, so that every trailing triangle is balanced. */
    return pattern.is_basic ? (j % r) ^ 1 : (j + 1 + (i / r + j / r) % (r - 1)) % r;
}

int symmetric_owner(struct symmetric pattern, int64_t i, int64_t j)
{
    const int64_t a = j % pattern.side;
    if (pattern.is_basic && i % pattern.side == a)
        return (int)(pairs_of(pattern.side) + a / 2);
    const int64_t b = other_class(pattern, i, j);
    return (int)(pairs_of(max64(a, b)) + min64(a, b));
}

int64_t symmetric_local_column(struct symmetric pattern, int64_t i, int64_t j)
{
    return 2 * (j / pattern.side) + (j % pattern.side > other_class(pattern, i, j));
}

void symmetric_own(struct symmetric pattern, int rank, int64_t line, int64_t start,
                   struct stride out[2])
{
    const int64_t r = pattern.side;
    const int64_t a = line % r;
    out[0] = out[1] = NO_STRIDE;
    if (rank >= pairs_of(r)) {
        if (pattern.is_basic && rank == pairs_of(r) + a / 2)
            out[0] = stride_from(start, a, r);
        return;
    }

    const int64_t high = classes_within(rank);
    const int64_t low = rank - pairs_of(high);
    if (a != low && a != high)
        return;
    const int64_t b = low + high - a;
    out[0] = stride_from(start, b, r);
    if (!pattern.is_basic) {
        const int64_t turn = (b - a - 1 + r) % r;
        const int64_t repeat = (turn - line / r % (r - 1) + r - 1) % (r - 1);
        out[1] = stride_from(start, repeat * r + a, r * (r - 1));
    }
}
