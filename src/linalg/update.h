/*
 * Operations on blocks that the algorithms use beside those of <sluice/blas.h>. The callers have
 * checked the arguments, and these only submit.
 */
#ifndef SLUICE_LINALG_UPDATE_H
#define SLUICE_LINALG_UPDATE_H

#include <sluice/blas.h>

/* B = alpha A + beta B in the `part` of B, converting as sluice_copy() does. */
void block_add(sluice_flow *flow, sluice_part part, double _Complex alpha, sluice_block A,
               double _Complex beta, sluice_block B);
/* B = beta B + alpha I in the `part` of B. */
void block_set(sluice_flow *flow, sluice_part part, double _Complex alpha, double _Complex beta,
               sluice_block B);
/* B = its complex conjugate. */
void block_conjugate(sluice_flow *flow, sluice_block B);
/* C = alpha A B + beta C, where A is Hermitian, and given by its triangle `part`. No ops. */
void block_hemm(sluice_flow *flow, sluice_part part, double _Complex alpha, sluice_block A,
                sluice_block B, double _Complex beta, sluice_block C);

#endif
