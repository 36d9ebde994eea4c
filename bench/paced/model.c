#include "paced/model.h"

#include "support/program.h"

#include <stdio.h>
#include <stdlib.h>

enum { MEMORY_MIB = 80 * 1024 };

static void set_variable(const char *name, int value)
{
    char text[16];
    snprintf(text, sizeof text, "%d", value);
    setenv(name, text, 1);
}

static void open_gpu(void)
{
    const char *missing = nvidia_open();
    if (missing)
        die("%s", missing);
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
    open_gpu();
}

void model_set_link(int link_gbs)
{
    set_variable("CUDA_DOUBLE_LINK_GBS", link_gbs);
    cuda_double_restart();
    open_gpu();
}
