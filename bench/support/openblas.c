#include "support/openblas.h"

#include "support/table.h"

#include <dlfcn.h>
#include <stddef.h>

const char *openblas_description(void)
{
    const char *(*describe)(void) = dlsym(RTLD_DEFAULT, "openblas_get_config");
    return describe ? describe() : NULL;
}

bool openblas_use_threads(int threads)
{
    void (*set)(int) = dlsym(RTLD_DEFAULT, "openblas_set_num_threads");
    int (*get)(void) = dlsym(RTLD_DEFAULT, "openblas_get_num_threads");
    if (!set || !get)
        return false;
    set(threads);
    return get() == threads;
}

bool openblas_runs_threads(const char *benchmark, int threads)
{
    const bool does = openblas_use_threads(threads);
    if (!does)
        table_note("%s: unmeasured, as the BLAS is no OpenBLAS that can run %d threads", benchmark,
                   threads);
    return does;
}
