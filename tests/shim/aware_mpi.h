/* A layer between the shim and MPI that makes a few calls take GPU memory, as a CUDA-aware MPI's
 * do. */
#ifndef SLUICE_TESTS_SHIM_AWARE_MPI_H
#define SLUICE_TESTS_SHIM_AWARE_MPI_H

/* The buffers that MPI was last given. */
extern const void *aware_last_sent, *aware_last_received;

int MPIX_Query_cuda_support(void);

#endif
