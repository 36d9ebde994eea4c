#include "support/openblas.h"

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
