/* Who meets whom in the part "pairs", and which of the figures the profile keeps. */
#ifndef SLUICE_PROBE_PAIRS_H
#define SLUICE_PROBE_PAIRS_H

#include "probe/probe.h"

/* In these rounds, each of `count` members meets each other once. */
static inline int pairs_rounds(int count)
{
    return count - 1 + count % 2;
}

/* `member` itself in a round that it sits out. */
int pairs_partner(int count, int round, int member);

/* Which of two members keeps their figures. Each keeps about half of its own. */
static inline bool pairs_keeps(int member, int partner)
{
    return (member < partner) == ((member + partner) % 2 == 1);
}

struct pair_result {
    int peer;
    bool is_chosen;
    struct spread latency, bandwidth;
};

enum { MOST_PAIRS_KEPT = 64 };

/* Choose up to MOST_PAIRS_KEPT: the slowest by either figure, and an even sample. */
void pairs_choose(struct pair_result results[], int count);

#endif
