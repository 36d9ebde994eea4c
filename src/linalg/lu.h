/* LU with partial pivoting, in place. */
#ifndef SLUICE_LINALG_LU_H
#define SLUICE_LINALG_LU_H

#include "linalg/pivoting.h"

#include <sluice/checkpoint.h>

/* A is as panel_workable() gives it, and `pivots` were opened for it. */
void lu_submit(sluice_flow *flow, sluice_data *A, const struct pivots *pivots,
               sluice_checkpoint *checkpoint);

#endif
