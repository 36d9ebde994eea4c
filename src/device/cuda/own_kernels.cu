/* All of Sluice's kernels. They are also valid C, which is how the tests run them without a GPU. */
#include "device/cuda/elementwise.cuh"
#include "device/cuda/panels.cuh"
#include "device/cuda/triangles.cuh"
