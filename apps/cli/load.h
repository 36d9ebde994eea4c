/* Tasks that bring a source into a matrix's tiles, each on its owner, and check the values. */
#ifndef SLUICE_CLI_LOAD_H
#define SLUICE_CLI_LOAD_H

#include "source.h"

#include <stdatomic.h>

/* Such a matrix is a bad argument for Cholesky alone, unlike one that holds NaN. */
#define STATUS_ASYMMETRIC SLUICE_EINVAL

/*
 * Neither load waits; keep the source until the next wait. That returns SLUICE_EINPUT and names
 * the first element that is NaN or infinite.
 */

/* Load the tiles that `matrix` has: all, or its lower triangle. An element costs 1. */
void load_matrix(sluice_flow *flow, const struct source *source, sluice_data *matrix);

/* About the flops that take as long as an element, so that one progress bar can show both. */
enum { HERMITIAN_COST = 200 };

/*
 * Load the lower triangle of a file, and fail with STATUS_ASYMMETRIC unless the upper one mirrors
 * it. This rank's tasks add their time to `*nanoseconds`.
 */
void load_hermitian(sluice_flow *flow, const struct source *source, sluice_data *lower,
                    atomic_llong *nanoseconds);

/*
 * Read a few hundred elements of a square source, on this rank alone. It fails as load_hermitian()
 * would, or with SLUICE_ENOTPD, if they show that Cholesky is not worth a try.
 */
sluice_status glance_at(const struct source *source);

#endif
