/* A rank's neighbours, in the order of a neighbour collective's blocks. */
#ifndef SHIM_COLLECTIVES_TOPOLOGY_H
#define SHIM_COLLECTIVES_TOPOLOGY_H

#include "collectives/side.h"

struct degrees {
    int kind; /* as MPI_Topo_test says */
    int sources, destinations;
};

/* Both are 0 without a topology. */
struct degrees topology_degrees(MPI_Comm comm);

/* Their ranks, which may be MPI_PROC_NULL. Free the list; it is NULL if memory ran out. */
int *topology_neighbours(MPI_Comm comm, enum side_neighbours which);

#endif
