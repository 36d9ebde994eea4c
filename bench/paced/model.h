/* The modelled GPU: the CUDA double in its paced mode, in place of any real driver. */
#ifndef BENCH_PACED_MODEL_H
#define BENCH_PACED_MODEL_H

#include "cuda_double/control.h"
#include "gpu/nvidia.h"

enum { MODEL_GFLOPS = 60000, MODEL_LINK_GBS = 50 };

/* Load one GPU of 80 GiB, and make it current. `kernel_gbs` is the rate of kernels, or 0. */
void model_open(int kernel_gbs);

/* Replace the GPU by one with this link, in GB/s each way. Nothing may still use the old one. */
void model_set_link(int link_gbs);

#endif
