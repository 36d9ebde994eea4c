/* The driver's calls that only the tests make, in the form of DRIVER_CALLS. */
#ifndef SLUICE_TESTS_GPU_TEST_CALLS_H
#define SLUICE_TESTS_GPU_TEST_CALLS_H

#include "device/cuda/driver.h"

#define TEST_CALLS(X) X(CtxGetCurrent, 4000)

#endif
