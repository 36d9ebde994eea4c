/*
 * Makes the real MPI play a CUDA-aware one, for the calls of a halo. Like a real one, it reads and
 * writes GPU memory with no regard for the program's streams.
 */
#ifndef SLUICE_TESTS_AWARE_MPI_H
#define SLUICE_TESTS_AWARE_MPI_H

#include <stdbool.h>
#include <stdint.h>

/* While it is off, MPI says that it is not aware, and a GPU buffer fails the test. */
extern bool mpi_plays_aware;

/* The calls of MPI_Start so far. */
extern int64_t mpi_starts;

/* Whether a request that exists now has this GPU buffer, or with NULL any. */
bool aware_mpi_holds(const void *buffer);

#endif
