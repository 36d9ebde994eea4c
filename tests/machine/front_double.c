/* The LAPACK shim's front, as far as the library sees it. */
#include "front_double.h"

#include <dlfcn.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

static void *const *real;

void front_double_forward_to(void *const blas_and_lapack[2])
{
    real = blas_and_lapack;
}

void dgemm_(void)
{
}

void dpotrf_(void)
{
}

void *sluice_shim_find(const char *symbol, const void *own, const void *caller)
{
    return own && caller ? dlsym(real[strcmp(symbol, "dgemm_") != 0], symbol) : NULL;
}
