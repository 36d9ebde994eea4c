/* The kernels that copy, add and set tiles, and that move their rows. */
#include "device/cuda/elements.cuh"

#define FOR_MY_ELEMENTS_WITHIN_BOUNDS(args)                                                        \
    FOR_MY_ELEMENTS(i, (args).to.rows, j, (args).to.cols)                                          \
    if (i - j >= (args).least && i - j <= (args).most)

KERNEL void copy_elements(struct elementwise_args args)
{
    FOR_MY_ELEMENTS_WITHIN_BOUNDS(args)
    {
        write_bits(&args.to, i, j,
                   read_bits(&args.from, args.transposes ? j : i, args.transposes ? i : j));
    }
}

static __device__ void add_to(const struct elementwise_args *args, int64_t i, int64_t j,
                              struct number x)
{
    if (!equals(args->beta, 0))
        x = plus(x, times(args->beta, read_at(&args->to, i, j)));
    write_at(&args->to, i, j, x);
}

KERNEL void add_elements(struct elementwise_args args)
{
    FOR_MY_ELEMENTS_WITHIN_BOUNDS(args)
    {
        const struct number x =
            read_at(&args.from, args.transposes ? j : i, args.transposes ? i : j);
        add_to(&args, i, j, times(args.alpha, args.conjugates ? conjugate(x) : x));
    }
}

KERNEL void set_elements(struct elementwise_args args)
{
    const struct bits zero = {0, 0};
    FOR_MY_ELEMENTS_WITHIN_BOUNDS(args)
    {
        if (i - j == args.diagonal && !equals(args.alpha, 0))
            add_to(&args, i, j, args.alpha);
        else if (equals(args.beta, 0))
            write_bits(&args.to, i, j, zero);
        else if (!equals(args.beta, 1))
            write_at(&args.to, i, j, times(args.beta, read_at(&args.to, i, j)));
    }
}

KERNEL void swap_pairs(struct pairs_args args)
{
    const int64_t first = args.words[args.first_segment];
    const int64_t count = args.words[args.end_segment] - first;
    const int32_t *rows = &args.words[args.pairs_at + 2 * first];
    FOR_MY_ELEMENTS(pair, count, col, args.X.cols)
    {
        exchange(&args.X, rows[2 * pair], &args.Y, rows[2 * pair + 1], col);
    }
}

KERNEL void copy_pairs(struct pairs_args args)
{
    const int64_t first = args.words[args.first_segment];
    const int64_t count = args.words[args.end_segment] - first;
    const int64_t skipped = first - args.words[args.base_segment];
    const int32_t *rows = &args.words[args.pairs_at + 2 * first + args.member];
    FOR_MY_ELEMENTS(pair, count, col, args.X.cols)
    {
        if (args.to_buffer)
            write_bits(&args.Y, col, skipped + pair, read_bits(&args.X, rows[2 * pair], col));
        else
            write_bits(&args.X, rows[2 * pair], col, read_bits(&args.Y, col, skipped + pair));
    }
}
