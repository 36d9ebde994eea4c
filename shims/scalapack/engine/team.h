/* The ranks of a BLACS grid, with their flow. It lasts from call to call. */
#ifndef SCALAPACK_TEAM_H
#define SCALAPACK_TEAM_H

#include "call.h"

struct team {
    struct grid grid;
    MPI_Comm all;    /* in the order of the flow's ranks: row by row */
    MPI_Comm down;   /* this process column, by row */
    MPI_Comm across; /* this process row, by column */

    sluice_flow *flow; /* NULL if it could not start */
    bool has_gpus;
    double gpus_a_core;
    bool is_tile_fixed; /* by SLUICE_TILE */
    int64_t host_room;

    MPI_Comm blacs; /* has the team as an attribute; MPI_COMM_NULL once the grid is gone */
    struct team *next;
};

/* The team of a grid's communicator. Collective. NULL on all ranks if there can be none. */
struct team *team_of(MPI_Comm blacs, struct grid grid);

/* Whether the condition holds on all ranks. */
bool all_agree(MPI_Comm comm, bool condition);

#endif
