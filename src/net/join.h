/* The entry that libsluice looks up in the libsluice_mpi that it has loaded. */
#ifndef SLUICE_NET_JOIN_H
#define SLUICE_NET_JOIN_H

#include "net/net.h"

/* Span MPI_COMM_WORLD. If the program has not started MPI, start it; closing then ends it. */
typedef sluice_status mpi_join(int abi, struct net **out);

SLUICE_API mpi_join sluice_private_mpi_join;

#endif
