/*
 * A stand-in for a side, in memory that MPI can use at full speed.
 *
 * Peers may not run the shim, or may choose otherwise, so MPI must pick the same algorithm and cut
 * the same segments as it would have. Hence each block keeps its count and the size of its element,
 * and a type without gaps stays as it is. Plain bytes will not do even in the w forms: MPICH 4.0
 * confuses the counts and sizes of their blocks, which is harmless only while those are equal.
 */
#ifndef SHIM_COLLECTIVES_STAGE_H
#define SHIM_COLLECTIVES_STAGE_H

#include "collectives/side.h"
#include "staging.h"

struct piece {
    struct buffer buffer; /* all zeros if MPI does not touch the block */
    bool is_staged;
    int64_t at; /* in the staging */
};

struct stage {
    struct piece *pieces; /* one for each block */
    int piece_count;
    bool is_read, is_written;
    struct staging staging;

    /* A copy on the host with the buffer's gaps, for a call that keeps its datatype. */
    char *mirror;
    sluice_items mirrored;

    /* The arguments that MPI was given, which a nonblocking call reads until it ends. */
    void *offsets;
    MPI_Datatype *types;
    struct made_type *made_types;
    int made_type_count;
};

/*
 * Stage the blocks that `policy` wants, if any, and turn `side` into the arguments that name the
 * stand-in. Returns NULL, or why a GPU buffer cannot be staged. Close the stage in either case.
 */
const char *stage_open(struct side *side, struct policy policy, MPI_Comm comm, struct stage *out);

/* A stage that is all zeros is allowed, here and below. */
void stage_close(struct stage *stage);

/* Request the packs of what MPI will read; stage_await_load() finishes them. */
sluice_status stage_load(struct stage *stage);
sluice_status stage_await_load(struct stage *stage);

/* Request the unpacks of what MPI has written; waiting for the staging finishes them. */
sluice_status stage_store(struct stage *stage);

#endif
