/* The wire interface over MPI. */
#ifndef SLUICE_NET_MPI_WIRE_H
#define SLUICE_NET_MPI_WIRE_H

#include "net/wire.h"

#include <mpi.h>

/* It borrows `comm`. NULL for no memory. */
struct wire *mpi_wire_open(MPI_Comm comm, int most_pending);

#endif
