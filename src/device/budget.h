/* How much of a GPU's memory a flow takes, and how much of that is workspace. */
#ifndef SLUICE_DEVICE_BUDGET_H
#define SLUICE_DEVICE_BUDGET_H

#include "base/number.h"
#include "base/settings.h"
#include "device/device.h"

enum { DEVICE_ALIGNMENT = 256, COMPUTE_LANES = LANE_COUNT - LANE_URGENT };

/* It lets potrf take a double tile of 4096 whole, beside what cuBLAS asks for. */
#define LANE_WORKSPACE_MOST (192 * MIB)

/* What is left for kernels that load later, and for the program's own allocations. */
static inline int64_t gpu_headroom(int64_t free_bytes)
{
    return min64(free_bytes / 4, max64(GIB, free_bytes / 20));
}

static inline int64_t gpu_bytes_to_take(int64_t free_bytes, int sharers, int64_t budget)
{
    const int64_t share = (free_bytes - gpu_headroom(free_bytes)) / sharers;
    return budget == SETTING_AUTO ? share : min64(budget, share);
}

/* One aligned unit for the lanes' states, and then an equal part for each. */
static inline int64_t gpu_workspace_bytes(int64_t taken)
{
    const int64_t part = min64(taken / 16 / COMPUTE_LANES, LANE_WORKSPACE_MOST);
    return DEVICE_ALIGNMENT + COMPUTE_LANES * round_down(part, DEVICE_ALIGNMENT);
}

#endif
