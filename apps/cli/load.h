/* Tasks that bring a source into a matrix's tiles, each on its owner, and check the values. */
#ifndef SLUICE_CLI_LOAD_H
#define SLUICE_CLI_LOAD_H

#include "source.h"

/*
 * Neither call waits; keep the source until the next wait. That returns SLUICE_EINPUT and names
 * the first element that is NaN or infinite. A task's cost is the number of its elements.
 */

/* Load the tiles that `matrix` has: all, or its lower triangle. */
void load_matrix(sluice_flow *flow, const struct source *source, sluice_data *matrix);

/* Load the lower triangle, and fail too unless the upper one mirrors it to within rounding. */
void load_hermitian(sluice_flow *flow, const struct source *source, sluice_data *lower);

#endif
