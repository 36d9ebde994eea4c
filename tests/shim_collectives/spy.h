/* Lies between the shim and MPI, and plays a CUDA-aware MPI of one rank for a few calls. */
#ifndef SLUICE_TESTS_SHIM_COLLECTIVES_SPY_H
#define SLUICE_TESTS_SHIM_COLLECTIVES_SPY_H

#include <mpi.h>

/* The arguments of the last call. */
struct sighting {
    const void *send, *receive;
    int count;
    MPI_Count type_size, type_extent;
};

struct sighting spy_saw(void);

#endif
