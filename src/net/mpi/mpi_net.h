/* The network interface over MPI. */
#ifndef SLUICE_NET_MPI_NET_H
#define SLUICE_NET_MPI_NET_H

#include "net/net.h"

#include <mpi.h>

struct mpi_net_options {
    int piece_bytes;     /* the largest count given to MPI; a multiple of 8 */
    bool owns_mpi;       /* nothing else calls MPI, and closing finalizes it */
    bool always_streams; /* for tests on one node; see mpi_stream.h */
};

/* Work on a duplicate of `comm`. Collective. */
sluice_status mpi_net_open(MPI_Comm comm, struct mpi_net_options options, struct net **out);

#endif
