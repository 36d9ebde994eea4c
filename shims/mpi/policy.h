/* When the shim packs host memory itself. Memory on a GPU is not subject to this. */
#ifndef SHIM_POLICY_H
#define SHIM_POLICY_H

#include "shim.h"

#include <sluice/layout.h>

/*
 * Staging costs one more copy at each end, and a request some hundred nanoseconds. That pays where
 * MPI spends much on each block: in Open MPI, for many short blocks. MPICH packs about as fast as a
 * hand-written loop.
 */
#ifdef OPEN_MPI
enum { LONGEST_PAYING_BLOCK = 64, FEWEST_PAYING_BLOCKS = 128 };
#else
enum { LONGEST_PAYING_BLOCK = 0, FEWEST_PAYING_BLOCKS = 128 };
#endif

/* The least count of a type that is not empty from which packing pays, unless it is contiguous. */
static inline int64_t least_paying_count(const sluice_layout_shape *shape)
{
    if (shim.host_packing == PACK_ALWAYS)
        return 1;
    if (shim.host_packing == PACK_NEVER || shape->size / shape->runs > LONGEST_PAYING_BLOCK)
        return INT64_MAX;
    return (FEWEST_PAYING_BLOCKS + shape->runs - 1) / shape->runs;
}

#endif
