#include "front/choice.h"

#include "lapack/shared.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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
    [POSV] = {{2500, 1000}, {NEVER, 0}},    [GETRF] = {{2000, 1000}, {NEVER, 0}},
    [GETRS] = {{3000, 1000}, {3000, 1000}}, [GESV] = {{2000, 1000}, {NEVER, 0}},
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

enum worth worth_of(const struct request *request)
{
    const struct call *call = &request->call;
    const bool is_tiny = call->A.cols.block <= TINY_BLOCK;
    if (sluice_shim_min_size() != SHIM_MIN_SIZE_UNSET ||
        clears(request->extents, is_tiny ? on_cores[call->routine].tiny_blocks
                                         : on_cores[call->routine].other_blocks))
        return WORTH_ANYWHERE;
    return clears(request->extents, with_gpus) ? WORTH_ON_GPUS : NOT_WORTH;
}

bool may_have_gpu(void)
{
    const char *wanted = getenv("SLUICE_GPUS");
    if (wanted && *wanted)
        return strcmp(wanted, "0") != 0;
    return access("/dev/nvidiactl", F_OK) == 0 || access("/dev/dxg", F_OK) == 0;
}
