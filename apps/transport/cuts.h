/* How large the blocks and the batches are. Every rank comes to the same answer. */
#ifndef TRANSPORT_CUTS_H
#define TRANSPORT_CUTS_H

#include "grid.h"
#include "work.h"

/* The machine, over all ranks. */
struct resources {
    int64_t threads, gpus;
    int64_t room; /* in the smallest memory */
};

/* The slots of an octant go in batches, of which only the last may be smaller. */
struct batches {
    int count, slots;
};

/* The sides of the largest block, with no pointers. */
struct block cuts_largest_block(const struct grid *grid, const struct tables *tables);

/* Refine the grid, to at most `most_side` cells along a block if that is not 0. */
struct batches cuts_choose(struct grid *grid, const struct tables *tables,
                           const struct resources *resources, int64_t most_side);

#endif
