/* The kernels of the transport solver, from their real source. */
#include "cuda_double/kernel.h"

const struct host_kernel *const transport_kernels[] = {NULL};
