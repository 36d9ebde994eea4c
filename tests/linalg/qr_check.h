/* Checks of QR and LQ against LAPACK, on any flow. The context of each is a `struct qr_case`. */
#ifndef SLUICE_TESTS_LINALG_QR_CHECK_H
#define SLUICE_TESTS_LINALG_QR_CHECK_H

#include "sim/sim.h"

#include <sluice/factors.h>

struct qr_case {
    uint64_t seed;
    int64_t rows, cols, count; /* of the matrix, and of right-hand sides */
    sluice_matrix_spec spec;
    bool keeps_spec;  /* or else the distribution is random */
    int64_t zero_col; /* from 1 */
    bool is_tree;     /* what happened */
};

/* Forming and applying Q, the reflectors, and every solve that the shape allows. */
sim_program check_qr;
sim_program check_lq;
/* One solve, for large shapes. */
sim_program check_least_squares;
/* Least squares with singular values from 1 to 1e-10. */
sim_program check_ill_conditioned;
/* Bad arguments, for a case of 40 rows in C64 on two ranks. */
sim_program check_refusals;

#endif
