/* What the parts of the double of the CUDA runtime share. */
#ifndef SLUICE_TESTS_CUDA_DOUBLE_RUNTIME_H
#define SLUICE_TESTS_CUDA_DOUBLE_RUNTIME_H

#include "cuda_double/work.h"

#include <cuda_runtime_api.h>

/* Keep a failure for cudaGetLastError(). */
cudaError_t runtime_result(CUresult result);

#endif
