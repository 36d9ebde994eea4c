/* Tasks that bring a source into a matrix's tiles, each on its owner, and check the values. */
#ifndef SLUICE_CLI_LOAD_H
#define SLUICE_CLI_LOAD_H

#include "source.h"

/* Such a matrix is a bad argument for Cholesky alone, unlike one that holds NaN. */
#define STATUS_ASYMMETRIC SLUICE_EINVAL

/*
 * Neither load waits; keep the source until the next wait. That returns SLUICE_EINPUT and names
 * the first element that is NaN or infinite. A task's cost is the number of its elements.
 */

/* Load the tiles that `matrix` has: all, or its lower triangle. */
void load_matrix(sluice_flow *flow, const struct source *source, sluice_data *matrix);

/* Load the lower triangle, and fail with STATUS_ASYMMETRIC unless the upper one mirrors it. */
void load_hermitian(sluice_flow *flow, const struct source *source, sluice_data *lower);

/*
 * Read a few hundred elements of a square source, on this rank alone. It fails as load_hermitian()
 * would, or with SLUICE_ENOTPD, if they show that Cholesky is not worth a try.
 */
sluice_status glance_at(const struct source *source);

#endif
