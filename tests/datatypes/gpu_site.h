/* GPU 0, as a program holds it through the driver. It may be the double. */
#ifndef SLUICE_TESTS_GPU_SITE_H
#define SLUICE_TESTS_GPU_SITE_H

#include "site.h"

#include "device/cuda/driver.h"

#define assert_cuda(call) assert_int_equal(call, CUDA_SUCCESS)

extern struct cuda_driver cu;
extern const struct site gpu_site;

/* The program's stream, and one that has no order with it, on which the site copies. */
extern CUstream gpu_stream, gpu_copy_stream;

/* Returns false if there is no GPU. Otherwise its context is current until the process ends. */
bool gpu_site_open(void);

/* One of the calls of cuda_double/control.h, or NULL on hardware. */
void *double_control(const char *name);

#endif
