/*
 * The kernels around a Cholesky factorization. They see an upper triangle as the lower one that
 * is its adjoint.
 */
#include "device/cuda/elements.cuh"

/* As in LAPACK, the imaginary part of the diagonal counts as zero. */
static __device__ struct number get(const struct triangle_args *args, int64_t i, int64_t j)
{
    struct number x =
        load(args->block, args->upper ? j + i * args->ld : i + j * args->ld, args->type);
    x.im = i == j ? 0 : args->upper ? -x.im : x.im;
    return x;
}

static __device__ void put(const struct triangle_args *args, int64_t i, int64_t j, struct number x)
{
    x.im = i == j ? 0 : args->upper ? -x.im : x.im;
    store(args->block, args->upper ? j + i * args->ld : i + j * args->ld, args->type, x);
}

static __device__ void blame(const struct triangle_args *args, int column_from_one)
{
    atomicMin(&args->state->bad_column, args->columns_before + column_from_one);
}

static __device__ bool is_pivot(double x)
{
    return x > 0 && x <= DBL_MAX;
}

#define FOR_MY_ELEMENTS_OF_LOWER_TRIANGLE(order) FOR_MY_ELEMENTS(i, order, j, order) if (i >= j)

/* cuSOLVER gets a copy, as it may use the other triangle for scratch and is faster on lower. */
KERNEL void pack_triangle(struct triangle_args args)
{
    FOR_MY_ELEMENTS_OF_LOWER_TRIANGLE(args.order)
    {
        store(args.packed, i + j * args.order, args.type, get(&args, i, j));
        if (i == 0)
            args.state->info = 0;
    }
}

/* cuSOLVER may leave `info` at 0 for NaN or infinity, so we look at the diagonal ourselves. */
KERNEL void unpack_factor(struct triangle_args args)
{
    const int info = args.state->info;
    FOR_MY_ELEMENTS_OF_LOWER_TRIANGLE(args.order)
    {
        const struct number x = load(args.packed, i + j * args.order, args.type);
        put(&args, i, j, x);
        if (i == j && (info > 0 ? j + 1 == info : !is_pivot(x.re)))
            blame(&args, (int)j + 1);
    }
}

/* Element (i, j), less what the factor's columns before j add to it. */
static __device__ struct number remainder_of(const struct triangle_args *args, int i, int j)
{
    struct number x = get(args, i, j);
    for (int k = 0; k < j; k++) {
        const struct number a = get(args, i, k);
        const struct number b = get(args, j, k);
        x.re -= a.re * b.re + a.im * b.im;
        x.im -= a.im * b.re - a.re * b.im;
    }
    return x;
}

/*
 * Cholesky in place, without cuSOLVER or workspace: one block, with a thread for each row. Every
 * thread works out the pivot for itself, which saves a barrier.
 */
KERNEL void factor_small(struct triangle_args args)
{
    const int i = (int)threadIdx.x;
    for (int j = 0; j < args.order; j++) {
        struct number pivot = {0, 0};
        if (i >= j)
            pivot.re = sqrt(remainder_of(&args, j, j).re);
        if (i > j) {
            struct number x = remainder_of(&args, i, j);
            x.re /= pivot.re;
            x.im /= pivot.re;
            put(&args, i, j, x);
        }
        __syncthreads();
        if (i == j)
            put(&args, j, j, pivot);
        if (i == j && !is_pivot(pivot.re))
            blame(&args, j + 1);
    }
}

/* One thread. A copy to the host would wait in the copy engine behind whole tiles. */
KERNEL void publish_verdict(struct triangle_args args)
{
    *args.verdict = args.state->bad_column;
}
