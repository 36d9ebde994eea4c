/* Small jobs on the caller's arrays, while the flow does not hold them. */
#ifndef SLUICE_SHIM_HOST_H
#define SLUICE_SHIM_HOST_H

#include "call.h"

#include <sluice/blas.h>

struct array {
    sluice_type type;
    void *data;
    int64_t ld;
};

static inline struct array array_a(const struct call *call)
{
    return (struct array){call->type, call->a, *call->lda};
}

static inline struct array array_b(const struct call *call)
{
    return (struct array){call->type, call->b, *call->ldb};
}

sluice_scalar host_scalar(sluice_type type, const void *value);
sluice_scalar host_element(struct array array, int64_t row, int64_t col);

/* The first zero among `order` elements of the diagonal, from 1; or 0. */
int host_first_zero(struct array array, int order);

/* Drop the imaginary parts of a Hermitian matrix's diagonal, which LAPACK takes to be 0. */
void host_make_diagonal_real(struct array array, int order);

void host_scale(struct array array, int rows, int cols, double factor);

/* Exchange row i with row `ipiv[i]`, from 1, for each i < n in turn; or backwards. */
void host_swap_rows(struct array array, int n, int cols, const int ipiv[], bool backwards);

/* The same for the columns of an n x n array, always backwards, on all of the flow's cores. */
sluice_status host_swap_columns(sluice_flow *flow, struct array array, int n, const int ipiv[]);

#endif
