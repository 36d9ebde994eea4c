/* Norms of each column or row of a block, from which the norms of matrices follow. */
#ifndef SLUICE_LINALG_NORM_H
#define SLUICE_LINALG_NORM_H

#include "kernels/cpu/measure.h"
#include "matrix/matrix.h"

#include <sluice/blas.h>

/*
 * Submit the measures of A's lines; `op.region` and A's own `op` do not count. With a triangle as
 * `op.part`, A is square. Tile (l, 0) of the new matrix gets those of the l-th run of lines that
 * share their tiles, and then zeros. NULL if it has failed the flow.
 */
sluice_data *measure_lines(sluice_flow *flow, sluice_block A, struct measure_op op);

/* Give every rank one measure of all of `measures`, and destroy them. It blocks. */
sluice_status measure_total(sluice_flow *flow, sluice_data *measures, enum measure measure,
                            double *total);

#endif
