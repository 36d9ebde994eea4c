/*
 * The kernels of LU and QR. Those that factor are slow, but need no workspace. They run as one
 * block of threads, each of which keeps to its own rows.
 */
#include "device/cuda/elements.cuh"

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares its index */
#define FOR_MY_ROWS(i, first, A) FOR_MY_INDICES(i, (A)->rows, x) if (i >= (first))
/* NOLINTEND(bugprone-macro-parentheses) */

static __device__ int64_t order_of(const struct view *A)
{
    return A->rows < A->cols ? A->rows : A->cols;
}

static __device__ struct number sum_over_threads(struct number mine)
{
    __shared__ struct number parts[TEAM_MOST];
    parts[threadIdx.x] = mine;
    __syncthreads();
    struct number sum = {0, 0};
    for (unsigned thread = 0; thread < blockDim.x; thread++)
        sum = plus(sum, parts[thread]);
    __syncthreads();
    return sum;
}

struct candidate {
    double size;
    int64_t row;
};

static __device__ struct candidate better(struct candidate a, struct candidate b)
{
    return b.size > a.size || (b.size == a.size && b.row < a.row) ? b : a;
}

/* The first of the largest in column j, from the diagonal down, by LAPACK's measure. NaN loses. */
static __device__ struct candidate largest_in_column(const struct view *A, int64_t j)
{
    __shared__ struct candidate bests[TEAM_MOST];
    struct candidate best = {0, j};
    FOR_MY_ROWS(i, j, A)
    {
        const struct number x = read_at(A, i, j);
        const struct candidate here = {fabs(x.re) + fabs(x.im), i};
        best = better(best, here);
    }
    bests[threadIdx.x] = best;
    __syncthreads();
    for (unsigned thread = 0; thread < blockDim.x; thread++)
        best = better(best, bests[thread]);
    __syncthreads();
    return best;
}

/* Subtract `factor` times column j from column `col`, below row j. */
static __device__ void subtract_below(const struct view *A, int64_t j, int64_t col,
                                      struct number factor)
{
    FOR_MY_ROWS(i, j + 1, A)
    {
        write_at(A, i, col, minus(read_at(A, i, col), times(factor, read_at(A, i, j))));
    }
}

/* Returns the pivot's row. */
static __device__ int64_t eliminate(const struct view *A, int64_t j)
{
    const int64_t row = largest_in_column(A, j).row;
    FOR_MY_INDICES(col, A->cols, x)
    {
        const struct number held = read_at(A, j, col);
        write_at(A, j, col, read_at(A, row, col));
        write_at(A, row, col, held);
    }
    __syncthreads();
    const struct number pivot = read_at(A, j, j);
    if (equals(pivot, 0))
        return row;
    FOR_MY_ROWS(i, j + 1, A)
    {
        write_at(A, i, j, over(read_at(A, i, j), pivot));
    }
    for (int64_t col = j + 1; col < A->cols; col++)
        subtract_below(A, j, col, read_at(A, j, col));
    return row;
}

/* cuSOLVER has differed from LAPACK after a zero pivot and on NaN, so `info` is made to show both.
 */
KERNEL void inspect_lu(struct lu_args args)
{
    FOR_MY_ELEMENTS(i, args.block.rows, j, args.block.cols)
    {
        const struct number x = read_at(&args.saved, i, j);
        if (isnan(x.re) || isnan(x.im) ||
            (i == j && (equals(read_at(&args.block, j, j), 0) || args.pivots[j] <= j ||
                        args.pivots[j] > args.block.rows)))
            atomicMin(&args.state->info, -1);
    }
}

/* Factor the block, unless cuSOLVER has done so well, and count its pivots from the panel's top. */
KERNEL void finish_lu(struct lu_args args)
{
    const struct view *A = &args.block;
    if (args.saved.data && args.state->info == 0) {
        FOR_MY_INDICES(j, order_of(A), x)
        {
            args.pivots[j] += args.first;
        }
        return;
    }
    for (int64_t col = 0; args.saved.data && col < A->cols; col++)
        FOR_MY_ROWS(i, 0, A)
        {
            write_at(A, i, col, read_at(&args.saved, i, col));
        }
    for (int64_t j = 0; j < order_of(A); j++) {
        const int64_t row = eliminate(A, j);
        if (threadIdx.x == 0)
            args.pivots[j] = args.first + row + 1;
    }
}

/* Pivots are exchanges in sequence, so a thread takes a whole column. */
KERNEL void apply_pivots(struct pivots_args args)
{
    FOR_MY_INDICES(col, args.panel.cols, x)
    {
        for (int64_t row = args.first; (col < args.first || col >= args.end) && row < args.end;
             row++)
            exchange(&args.panel, row, &args.panel, args.pivots[row] - 1, col);
    }
}

/* LAPACK's larfg on column j, in units of its largest element. Returns tau. */
static __device__ struct number make_reflector(const struct view *A, int64_t j)
{
    const double largest = largest_in_column(A, j).size;
    const double scale = largest > 0 ? fmin(largest, DBL_MAX) : 1;
    const struct number alpha = over_real(read_at(A, j, j), scale);
    struct number squares = {0, 0};
    FOR_MY_ROWS(i, j + 1, A)
    {
        const struct number x = over_real(read_at(A, i, j), scale);
        squares.re += x.re * x.re + x.im * x.im;
    }
    squares = sum_over_threads(squares);
    if (squares.re == 0 && alpha.im == 0)
        return number_of(0, 0);

    const double beta =
        -copysign(sqrt(squares.re + alpha.re * alpha.re + alpha.im * alpha.im), alpha.re);
    const struct number head = number_of(alpha.re - beta, alpha.im);
    FOR_MY_ROWS(i, j, A)
    {
        write_at(A, i, j,
                 i == j ? number_of(beta * scale, 0)
                        : over(over_real(read_at(A, i, j), scale), head));
    }
    return over_real(head, -beta);
}

/* v^H times column `col`, for the reflector v in column j. */
static __device__ struct number project(const struct view *A, int64_t j, int64_t col)
{
    struct number sum = {0, 0};
    FOR_MY_ROWS(i, j, A)
    {
        const struct number x = read_at(A, i, col);
        sum = plus(sum, i == j ? x : times(conjugate(read_at(A, i, j)), x));
    }
    return sum_over_threads(sum);
}

/* Column j of T is -tau T V^H v, and V^H v stands in its place. */
static __device__ void extend_triangle(const struct view *T, int64_t j, struct number tau)
{
    for (int64_t i = 0; i < j; i++) {
        struct number sum = {0, 0};
        for (int64_t k = i; k < j; k++)
            sum = minus(sum, times(read_at(T, i, k), read_at(T, k, j)));
        write_at(T, i, j, times(tau, sum));
    }
    write_at(T, j, j, tau);
}

/* geqrt, which leaves T's lower triangle alone. */
KERNEL void factor_qr(struct qr_args args)
{
    const struct view *A = &args.block;
    for (int64_t j = 0; j < order_of(A); j++) {
        const struct number tau = make_reflector(A, j);
        for (int64_t col = 0; col < j; col++) {
            const struct number overlap = conjugate(project(A, j, col));
            if (threadIdx.x == 0)
                write_at(&args.T, col, j, overlap);
        }
        if (threadIdx.x == 0)
            extend_triangle(&args.T, j, tau);
        for (int64_t col = j + 1; col < A->cols; col++) {
            const struct number factor = times(conjugate(tau), project(A, j, col));
            if (j % blockDim.x == threadIdx.x)
                write_at(A, j, col, minus(read_at(A, j, col), factor));
            subtract_below(A, j, col, factor);
        }
    }
}
