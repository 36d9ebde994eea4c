#include "host.h"
#include "routines.h"

#include <math.h>

static int64_t *pivot_buffer(struct job *job, int count)
{
    return job_buffer(job, count * (int64_t)sizeof(int64_t));
}

sluice_status lu_give_pivots(struct job *job, int count)
{
    int64_t *pivots = pivot_buffer(job, count);
    const sluice_status status =
        pivots ? sluice_lu_pivots(job->factors, pivots) : sluice_wait(job->flow);
    for (int i = 0; pivots && !status && i < count; i++)
        job->call->ipiv[i] = (int)pivots[i];
    return status;
}

static void substitute(struct job *job, sluice_part part, sluice_block factors, sluice_data *X)
{
    sluice_trsm(job->flow, SLUICE_LEFT, part, part == SLUICE_LOWER ? SLUICE_UNIT : SLUICE_NON_UNIT,
                sluice_real(1), factors, sluice_whole(X));
}

/* For what sluice_solve() refuses, and LAPACK does not: U's diagonal holds 0, NaN or infinity. */
static sluice_status solve_regardless(struct job *job, sluice_op op, sluice_data *A, sluice_data *X)
{
    const struct call *call = job->call;
    const sluice_matrix_spec *x = sluice_matrix_describe(X);
    const struct array array = {x->type, x->array, x->ld};
    const sluice_block factors = sluice_with_op(op, sluice_whole(A));
    if (!op)
        host_swap_rows(array, *call->n, *call->nrhs, call->ipiv, false);
    substitute(job, op ? SLUICE_UPPER : SLUICE_LOWER, factors, X);
    substitute(job, op ? SLUICE_LOWER : SLUICE_UPPER, factors, X);
    const sluice_status status = sluice_wait(job->flow);
    if (op && !status)
        host_swap_rows(array, *call->n, *call->nrhs, call->ipiv, true);
    return status;
}

sluice_status lu_system(struct job *job, sluice_data *A, sluice_data *X)
{
    const struct call *call = job->call;
    const int order = smaller(call->shape.m, call->shape.n);
    int64_t doubtful_column = 0;
    sluice_status status = job_begin(job, A);
    if (!status)
        status = sluice_factor(job->flow, SLUICE_LU, A, 0, &job->factors);
    if (!status)
        status = lu_give_pivots(job, order);
    if (!status)
        status = sluice_factors_singular(job->factors, &doubtful_column);
    if (status || !doubtful_column)
        return status || !X ? status : sluice_solve(job->factors, SLUICE_AS_IS, X, X);

    status = sluice_wait(job->flow);
    *call->info = host_first_zero(array_a(call), order);
    return status || !X || *call->info ? status : solve_regardless(job, SLUICE_AS_IS, A, X);
}

sluice_status run_getrf(struct job *job)
{
    const struct call *call = job->call;
    job_choose_tile(job, SLUICE_LU, *call->m, *call->n);
    return lu_system(job, job_array(job, SLUICE_FULL, call->a, *call->m, *call->n, *call->lda),
                     NULL);
}

sluice_status run_gesv(struct job *job)
{
    sluice_data *A = job_square(job, SLUICE_LU);
    return lu_system(job, A, job_right_sides(job));
}

/* Whether they are such as getrf leaves for a regular matrix. */
static bool are_ordinary_factors(const struct call *call)
{
    for (int i = 0; i < *call->n; i++) {
        const sluice_scalar pivot = host_element(array_a(call), i, i);
        const double modulus = hypot(pivot.re, pivot.im);
        if (modulus == 0 || !isfinite(modulus) || call->ipiv[i] <= i || call->ipiv[i] > *call->n)
            return false;
    }
    return true;
}

sluice_status run_getrs(struct job *job)
{
    const struct call *call = job->call;
    sluice_data *A = job_square(job, SLUICE_LU);
    sluice_data *B = job_right_sides(job);
    int64_t *pivots = pivot_buffer(job, *call->n);
    sluice_status status = job_begin(job, B);
    if (status)
        return status;
    if (!are_ordinary_factors(call))
        return solve_regardless(job, op_of(call->trans), A, B);
    for (int i = 0; i < *call->n; i++)
        pivots[i] = call->ipiv[i];
    status = sluice_factors_adopt(job->flow, SLUICE_LU, A, pivots, &job->factors);
    return status ? status : sluice_solve(job->factors, op_of(call->trans), B, B);
}
