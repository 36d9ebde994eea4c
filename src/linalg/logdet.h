/* What the diagonal of a triangular factor says: the determinant, and whether it is singular. */
#ifndef SLUICE_LINALG_LOGDET_H
#define SLUICE_LINALG_LOGDET_H

#include <sluice/blas.h>

struct pivot_summary {
    double log_product; /* of the pivots' moduli */
    int64_t first_bad;  /* from 1, or 0 for none */
    int64_t is_lost;    /* that pivot is NaN or infinite, and not merely too small */
};

/*
 * Submit the summary of a square block at its matrix's origin, into tile (0, 0) of a new matrix. A
 * pivot is too small if it is at most `tolerance` times the length of its column in the upper
 * triangle. NULL if it has failed the flow.
 */
sluice_data *summarize_pivots(sluice_flow *flow, sluice_block triangle, double tolerance);

/* It blocks, and fails, as sluice_read(). */
sluice_status read_pivot_summary(sluice_flow *flow, sluice_data *summary,
                                 struct pivot_summary *out);

#endif
