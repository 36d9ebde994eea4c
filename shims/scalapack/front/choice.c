#include "front/choice.h"

#include "lapack/shared.h"

#include <math.h>

/* A call's size is the cube root of its m n k, and its width the least of the three. */
struct bar {
    int size, width;
};

enum { NEVER = INT32_MAX, TINY_BLOCK = 16 };

/* No bar below is lower. */
static const struct bar lowest = {1500, 256};
static const struct bar with_gpus = {4000, 512};

/* On cores. PBLAS gathers tiny blocks into wider panels by itself, but the factorizations do not.
 */
static const struct {
    struct bar tiny_blocks, other_blocks;
} on_cores[] = {
    [GEMM] = {{3000, 1000}, {3000, 1000}},  [SYRK] = {{3000, 1000}, {3000, 1000}},
    [HERK] = {{3000, 1000}, {3000, 1000}},  [TRSM] = {{3000, 1000}, {3000, 1000}},
    [POTRF] = {{2500, 1000}, {NEVER, 0}},   [POTRS] = {{3000, 1000}, {3000, 1000}},
    [POSV] = {{2500, 1000}, {NEVER, 0}},    [GETRF] = {{2500, 1000}, {NEVER, 0}},
    [GETRS] = {{3000, 1000}, {3000, 1000}}, [GESV] = {{2500, 1000}, {NEVER, 0}},
    [GEQRF] = {{1500, 1000}, {NEVER, 0}},
};

static bool clears(struct extents extents, struct bar bar)
{
    return extents.m >= bar.width && extents.n >= bar.width && extents.k >= bar.width &&
           (double)extents.m * extents.n * extents.k >= (double)bar.size * bar.size * bar.size;
}

bool is_small(struct extents extents)
{
    const int64_t size = sluice_shim_min_size();
    return !clears(
        extents, size == SHIM_MIN_SIZE_UNSET ? lowest : (struct bar){(int)lesser(size, NEVER), 1});
}

/* A bar is for two ranks, and rises so that each rank's share of the matrix stays the same. */
static bool clears_on_grid(const struct request *request, struct bar bar)
{
    const struct grid *grid = &request->call.grid;
    const double size = bar.size * sqrt((double)greater(grid->rows * grid->cols, 2) / 2);
    return size < NEVER && clears(request->extents, (struct bar){(int)size, bar.width});
}

enum worth worth_of(const struct request *request)
{
    const struct call *call = &request->call;
    const bool is_tiny = call->A.cols.block <= TINY_BLOCK;
    if (sluice_shim_min_size() != SHIM_MIN_SIZE_UNSET ||
        clears_on_grid(request, is_tiny ? on_cores[call->routine].tiny_blocks
                                        : on_cores[call->routine].other_blocks))
        return WORTH_ANYWHERE;
    return clears_on_grid(request, with_gpus) ? WORTH_ON_GPUS : NOT_WORTH;
}
