/* Sluice's own kernels, from their real source. */
#include "cuda_double/kernel.h"

#include "device/cuda/own_kernels.cu"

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

static struct access view_access(enum access_mode mode, struct view *A)
{
    return matrix_access(mode, &A->data, A->rows, A->cols, A->ld, A->size);
}

static void declare_elementwise(void *arguments, struct access accesses[MAX_ACCESSES])
{
    struct elementwise_args *args = arguments;
    accesses[0] = view_access(WRITES, &args->to);
    accesses[1] = view_access(READS, &args->from);
}

/* Where the pairs end is not known yet, so only the words before them are named. */
static void declare_pairs(struct pairs_args *args, struct access accesses[MAX_ACCESSES],
                          enum access_mode x, enum access_mode y)
{
    accesses[0] = bytes_access(READS, &args->words, 4 * (args->end_segment + 1), 4);
    accesses[1] = view_access(x, &args->X);
    accesses[2] = view_access(y, &args->Y);
}

static void declare_swap(void *arguments, struct access accesses[MAX_ACCESSES])
{
    declare_pairs(arguments, accesses, WRITES, WRITES);
}

static void declare_copy(void *arguments, struct access accesses[MAX_ACCESSES])
{
    struct pairs_args *args = arguments;
    declare_pairs(args, accesses, args->to_buffer ? READS : WRITES,
                  args->to_buffer ? WRITES : READS);
}

static void declare_lu(void *arguments, struct access accesses[MAX_ACCESSES])
{
    struct lu_args *args = arguments;
    accesses[0] = view_access(WRITES, &args->block);
    accesses[1] = view_access(READS, &args->saved);
    accesses[2] = bytes_access(WRITES, &args->pivots, 8 * order_of(&args->block), 8);
    accesses[3] = bytes_access(WRITES, &args->state, sizeof *args->state, 4);
}

static void declare_pivots(void *arguments, struct access accesses[MAX_ACCESSES])
{
    struct pivots_args *args = arguments;
    accesses[0] = view_access(WRITES, &args->panel);
    accesses[1] = bytes_access(READS, &args->pivots, 8 * args->end, 8);
}

static void declare_qr(void *arguments, struct access accesses[MAX_ACCESSES])
{
    struct qr_args *args = arguments;
    accesses[0] = view_access(WRITES, &args->block);
    accesses[1] = view_access(WRITES, &args->T);
}

HOST_KERNEL(pack_triangle, struct triangle_args, declare_with_packed, false);
HOST_KERNEL(unpack_factor, struct triangle_args, declare_with_packed, false);
HOST_KERNEL(factor_small, struct triangle_args, declare_in_place, true);
HOST_KERNEL(publish_verdict, struct triangle_args, declare_verdict, false);
HOST_KERNEL(copy_elements, struct elementwise_args, declare_elementwise, false);
HOST_KERNEL(add_elements, struct elementwise_args, declare_elementwise, false);
HOST_KERNEL(set_elements, struct elementwise_args, declare_elementwise, false);
HOST_KERNEL(swap_pairs, struct pairs_args, declare_swap, false);
HOST_KERNEL(copy_pairs, struct pairs_args, declare_copy, false);
HOST_KERNEL(inspect_lu, struct lu_args, declare_lu, false);
HOST_KERNEL(finish_lu, struct lu_args, declare_lu, true);
HOST_KERNEL(apply_pivots, struct pivots_args, declare_pivots, false);
HOST_KERNEL(factor_qr, struct qr_args, declare_qr, true);

#define ON_HOST(number, name) &name##_on_host,
const struct host_kernel *const library_kernels[] = {&fused_pack_on_host,
                                                     OWN_KERNELS(ON_HOST) NULL};
