/* One buffer argument of a call, and the blocks in it that MPI reads or writes on this rank. */
#ifndef SHIM_COLLECTIVES_SIDE_H
#define SHIM_COLLECTIVES_SIDE_H

#include "buffer.h"

/* An array of int, or of MPI_Aint or MPI_Count. */
struct numbers {
    const void *values;
    bool is_wide;
};
#define NUMBERS(array) ((struct numbers){array, sizeof *(array) > sizeof(int)})

int64_t numbers_get(struct numbers numbers, int i);
void numbers_set(struct numbers numbers, int i, int64_t value);
bool numbers_hold(struct numbers numbers, int64_t value);

/* As in MPI_Alltoall, MPI_Alltoallv and MPI_Alltoallw. */
enum side_shape { UNIFORM, VARIED, TYPED };

enum side_neighbours { NO_NEIGHBOURS, SOURCES, DESTINATIONS };

struct side {
    enum side_shape shape;
    void *base;
    MPI_Count count;                /* UNIFORM */
    MPI_Datatype type;              /* UNIFORM and VARIED */
    struct numbers counts, offsets; /* VARIED, in elements; TYPED, with offsets in bytes */
    const MPI_Datatype *types;      /* TYPED */

    int blocks; /* 0 if the argument is not significant on this rank */
    enum side_neighbours neighbours;
    bool is_read, is_written;
};

/* `count` elements, that do not depend on a communicator. */
#define SIDE_OF(buffer, elements, datatype, ...)                                                   \
    {                                                                                              \
        .base = (void *)(buffer), .count = (elements), .type = (datatype), .blocks = 1,            \
        __VA_ARGS__                                                                                \
    }

/* What the shim may do with a call's buffers. */
struct policy {
    bool is_accelerated; /* pack wherever that is faster, and not only where MPI needs it */
    bool keeps_types;    /* MPI computes with the elements, or converts them */
    bool mpi_takes_gpus;
};

struct block {
    const void *base;
    MPI_Count count;
    MPI_Datatype type;
};

/* What a block's offset counts, in bytes. False for arguments that MPI will reject. */
bool side_offset_unit(const struct side *side, int64_t *unit);

struct block side_block(const struct side *side, int64_t unit, int i);

bool policy_stages(struct policy policy, const struct buffer *buffer);

/* A quick look, which may say yes to a side whose blocks all turn out to be left to MPI. */
bool side_may_be_staged(const struct side *side, struct policy policy);

#endif
