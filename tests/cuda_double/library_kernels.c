/* Sluice's own kernels, from their real source. */
#include "cuda_double/kernel.h"

#include "device/cuda/triangles.cu"

static int element_size(const struct triangle_args *args)
{
    return args->type == SLUICE_F32 ? 4 : args->type == SLUICE_C128 ? 16 : 8;
}

static void declare_in_place(void *arguments, struct access accesses[MAX_ACCESSES])
{
    struct triangle_args *args = arguments;
    accesses[0] = bytes_access(WRITES, &args->state, sizeof *args->state, 4);
    accesses[1] =
        matrix_access(WRITES, &args->block, args->order, args->order, args->ld, element_size(args));
}

static void declare_with_packed(void *arguments, struct access accesses[MAX_ACCESSES])
{
    struct triangle_args *args = arguments;
    declare_in_place(args, accesses);
    accesses[2] = matrix_access(WRITES, &args->packed, args->order, args->order, args->order,
                                element_size(args));
}

static void declare_verdict(void *arguments, struct access accesses[MAX_ACCESSES])
{
    struct triangle_args *args = arguments;
    accesses[0] = bytes_access(READS, &args->state, sizeof *args->state, 4);
    accesses[1] = bytes_access(WRITES, &args->verdict, sizeof *args->verdict, 4);
}

HOST_KERNEL(pack_triangle, struct triangle_args, declare_with_packed, false);
HOST_KERNEL(unpack_factor, struct triangle_args, declare_with_packed, false);
HOST_KERNEL(factor_small, struct triangle_args, declare_in_place, true);
HOST_KERNEL(publish_verdict, struct triangle_args, declare_verdict, false);

const struct host_kernel *const library_kernels[] = {&pack_triangle_on_host, &unpack_factor_on_host,
                                                     &factor_small_on_host,
                                                     &publish_verdict_on_host, NULL};
