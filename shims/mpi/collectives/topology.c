#include "collectives/topology.h"

#include <stdlib.h>

struct degrees topology_degrees(MPI_Comm comm)
{
    struct degrees degrees = {MPI_UNDEFINED, 0, 0};
    REAL(Topo_test)(comm, &degrees.kind);
    if (degrees.kind == MPI_DIST_GRAPH) {
        int is_weighted = 0;
        REAL(Dist_graph_neighbors_count)
        (comm, &degrees.sources, &degrees.destinations, &is_weighted);
        return degrees;
    }
    if (degrees.kind == MPI_CART) {
        REAL(Cartdim_get)(comm, &degrees.sources);
        degrees.sources *= 2;
    } else if (degrees.kind == MPI_GRAPH) {
        REAL(Graph_neighbors_count)(comm, rank_in(comm), &degrees.sources);
    }
    degrees.destinations = degrees.sources;
    return degrees;
}

int *topology_neighbours(MPI_Comm comm, enum side_neighbours which)
{
    const struct degrees degrees = topology_degrees(comm);
    /* A distributed graph tells both lists and their weights, or nothing. */
    const size_t room = (size_t)degrees.sources + degrees.destinations + 1;
    int *ranks = calloc(4 * room, sizeof *ranks);
    if (!ranks)
        return NULL;
    if (degrees.kind == MPI_CART) {
        for (int i = 0; i < degrees.sources; i += 2)
            REAL(Cart_shift)(comm, i / 2, 1, &ranks[i], &ranks[i + 1]);
    } else if (degrees.kind == MPI_GRAPH) {
        REAL(Graph_neighbors)(comm, rank_in(comm), degrees.sources, ranks);
    } else {
        int *sources = which == SOURCES ? ranks : ranks + room;
        int *destinations = which == SOURCES ? ranks + room : ranks;
        REAL(Dist_graph_neighbors)
        (comm, degrees.sources, sources, ranks + 2 * room, degrees.destinations, destinations,
         ranks + 3 * room);
    }
    return ranks;
}
