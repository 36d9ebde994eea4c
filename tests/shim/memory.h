/* The memory that the cases run on: memory_host.c or memory_gpu.c. */
#ifndef SLUICE_TESTS_SHIM_MEMORY_H
#define SLUICE_TESTS_SHIM_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

extern const bool memory_is_gpu;

/* Before MPI_Init. It exits with 77 if there is no such memory. */
void memory_open(void);

void *memory_create(const void *content, size_t bytes);
void memory_destroy(void *memory);

/* On a GPU neither of these is ordered with the default stream. */
void memory_read(void *content, const void *memory, size_t bytes);
void memory_write(void *memory, const void *content, size_t bytes);

/* On a GPU this is only queued, on the default stream. */
void memory_fill_later(int *memory, int value, size_t count);

bool memory_is_on_gpu(const void *address);

/* What the CUDA double has counted. Elsewhere it is all 0. */
struct gpu_activity {
    int64_t launches, synchronisations;
};
struct gpu_activity memory_activity(void);

#endif
