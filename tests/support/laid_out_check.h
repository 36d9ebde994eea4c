/* Linear algebra on matrices that are one field of an array of structs. */
#ifndef SLUICE_TESTS_LAID_OUT_CHECK_H
#define SLUICE_TESTS_LAID_OUT_CHECK_H

#include "support/cholesky_check.h"

struct laid_out_case {
    int64_t n, tile;
    bool is_local;                     /* each rank's array holds only its own tiles */
    bool on_cores;                     /* as `prefer_cores` */
    const struct array_memory *memory; /* NULL for malloc's */
};

/*
 * Multiply a known X by A, and solve for it again by Cholesky, LU, and LU in mixed precision.
 * Collective; fails where the answer is wrong or a gap has changed.
 */
sluice_status laid_out_check(sluice_flow *flow, const struct laid_out_case *test);

#endif
