/* A stand-in for the driver, which can only say that these ints are managed memory. */
#ifndef SLUICE_TESTS_SHIM_MANAGED_CUDA_H
#define SLUICE_TESTS_SHIM_MANAGED_CUDA_H

enum { MANAGED_INTS = 1024 };

int *managed_ints(void);

/* How often it has said so. */
int managed_answers(void);

#endif
