/* A layer between the shim and MPI that makes a few of its calls CUDA-aware. */
#ifndef SLUICE_TESTS_SHIM_AWARE_MPI_H
#define SLUICE_TESTS_SHIM_AWARE_MPI_H

#include <mpi.h>

/* The buffers that MPI was last given. */
extern const void *aware_last_sent, *aware_last_received;

#if !defined(MPICH_NUMVERSION) || MPICH_NUMVERSION < 40002000 /* from 4.0.2 on, mpi.h has it */
int MPIX_Query_cuda_support(void);
#endif

#endif
