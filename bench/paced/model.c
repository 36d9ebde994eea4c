#include "paced/model.h"

#include "support/program.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

enum { MEMORY_MIB = 80 * 1024 };

static struct cuda_double_counts (*read_counts)(void);

static void set_variable(const char *name, int value)
{
    char text[16];
    snprintf(text, sizeof text, "%d", value);
    setenv(name, text, 1);
}

/* Once it is loaded, every search for its name finds it. */
static void *load(const char *path)
{
    void *library = dlopen(path, RTLD_NOW);
    if (!library)
        die("%s", dlerror());
    return library;
}

void model_open(int kernel_gbs)
{
    set_variable("CUDA_DOUBLE_PACED", 1);
    set_variable("CUDA_DOUBLE_GPUS", 1);
    set_variable("CUDA_DOUBLE_MEMORY_MIB", MEMORY_MIB);
    set_variable("CUDA_DOUBLE_GFLOPS", MODEL_GFLOPS);
    set_variable("CUDA_DOUBLE_LINK_GBS", MODEL_LINK_GBS);
    if (kernel_gbs)
        set_variable("CUDA_DOUBLE_KERNEL_GBS", kernel_gbs);

    read_counts = dlsym(load(DOUBLE_FOLDER "/libcuda.so.1"), "cuda_double_counts");
    const bool is_13 = CUDA_VERSION >= 13000;
    load(is_13 ? DOUBLE_FOLDER "/libcublas.so.13" : DOUBLE_FOLDER "/libcublas.so.12");
    load(is_13 ? DOUBLE_FOLDER "/libcusolver.so.12" : DOUBLE_FOLDER "/libcusolver.so.11");
    const char *missing = nvidia_open();
    if (missing)
        die("%s", missing);
}

struct cuda_double_counts model_counts(void)
{
    return read_counts();
}
