/* Which blocks a collective reads and writes on this rank. */
#ifndef SHIM_COLLECTIVES_PATTERN_H
#define SHIM_COLLECTIVES_PATTERN_H

#include "collectives/side.h"

enum pattern {
    ALL_TO_ALL,
    NEIGHBOUR_ALL_TO_ALL,
    NEIGHBOUR_ALL_GATHER,
    ALL_GATHER,
    GATHER,
    SCATTER,
    BROADCAST, /* its one buffer is the receiving side */
    REDUCE,
    ALL_REDUCE, /* also the inclusive scan */
    EXCLUSIVE_SCAN,
    REDUCE_SCATTER, /* the receiving side has its `count`, or each rank's in `counts` */
    /* These have no peers, so their callers describe the sides in full. */
    LOCAL,
    FILE_ACCESS
};

struct policy pattern_policy(enum pattern pattern, bool is_blocking);

/* Complete two sides that hold a call's arguments. */
void pattern_apply(enum pattern pattern, MPI_Comm comm, int root, struct side *send,
                   struct side *receive);

#endif
