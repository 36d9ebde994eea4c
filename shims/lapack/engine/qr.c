#include "host.h"
#include "routines.h"

#include <float.h>

static sluice_status factor(struct job *job, sluice_data *F, void *tau)
{
    const sluice_status status = sluice_factor(job->flow, SLUICE_QR, F, 0, &job->factors);
    return status ? status : sluice_qr_reflectors(job->factors, tau);
}

sluice_status run_geqrf(struct job *job)
{
    const struct call *call = job->call;
    job_choose_tile(job, SLUICE_QR, *call->m, *call->n);
    sluice_data *A = job_array(job, SLUICE_FULL, call->a, *call->m, *call->n, *call->lda);
    const sluice_status status = job_begin(job, A);
    return status ? status : factor(job, A, call->tau);
}

/* F = Q R is A if that is tall or square. Otherwise it is A^H, and A gets LQ's factors from it. */
struct problem {
    sluice_data *A, *F, *B;
    int rows, cols;     /* of F */
    int given, unknown; /* the rows of B on entry, and those of the solution */
    bool is_least_squares;
};

static struct problem pose(struct job *job)
{
    const struct call *call = job->call;
    const int m = *call->m;
    const int n = *call->n;
    const bool is_transposed = op_of(call->trans);
    struct problem problem = {.rows = larger(m, n),
                              .cols = smaller(m, n),
                              .given = is_transposed ? n : m,
                              .unknown = is_transposed ? m : n,
                              .is_least_squares = (m >= n) != is_transposed};
    job_choose_tile(job, SLUICE_QR, larger(problem.rows, 1), larger(problem.cols, 1));
    problem.A = job_array(job, SLUICE_FULL, call->a, m, n, *call->lda);
    problem.F = m >= n ? problem.A : job_temporary(job, n, m);
    /* Q is applied in place to tiles that are no wider than F's. */
    problem.B = job_matrix(job, (sluice_matrix_spec){.rows = problem.rows,
                                                     .cols = *call->nrhs,
                                                     .tile_cols = shorter(job->tile, problem.cols),
                                                     .array = call->b,
                                                     .ld = *call->ldb});
    return problem;
}

/* Sets `info`. Sluice's own test is stricter than LAPACK's, which is for an exact zero. */
static sluice_status factor_problem(struct job *job, const struct problem *problem)
{
    const struct call *call = job->call;
    const sluice_block A = sluice_whole(problem->A);
    const sluice_block F = sluice_whole(problem->F);
    if (problem->F != problem->A)
        sluice_copy(job->flow, SLUICE_FULL, adjoint_of(A), F);
    sluice_status status = factor(job, problem->F, call->work);
    if (!status && problem->F != problem->A)
        sluice_copy(job->flow, SLUICE_FULL, adjoint_of(F), A);

    int64_t doubtful_column = 0;
    if (!status)
        status = sluice_factors_singular(job->factors, &doubtful_column);
    if (!status && doubtful_column) {
        status = sluice_wait(job->flow);
        *call->info = host_first_zero(array_a(call), problem->cols);
    }
    return status;
}

/* X = R^-1 Q^H B, which leaves the residual in the rows below; or X = Q R^-H B, of least norm. */
static sluice_status solve(struct job *job, const struct problem *problem)
{
    const int nrhs = *job->call->nrhs;
    const int order = problem->cols;
    const sluice_block R = sluice_block_at(problem->F, 0, 0, order, order);
    if (problem->is_least_squares)
        sluice_qr_apply(job->factors, SLUICE_LEFT, SLUICE_ADJOINT, problem->B);
    sluice_trsm(job->flow, SLUICE_LEFT, SLUICE_UPPER, SLUICE_NON_UNIT, sluice_real(1),
                problem->is_least_squares ? R : adjoint_of(R),
                sluice_block_at(problem->B, 0, 0, order, nrhs));
    if (!problem->is_least_squares) {
        job_clear(job, sluice_block_at(problem->B, order, 0, problem->rows - order, nrhs));
        sluice_qr_apply(job->factors, SLUICE_LEFT, SLUICE_AS_IS, problem->B);
    }
    return sluice_wait(job->flow);
}

/* The factor by which LAPACK brings a matrix into the range in which its squares are safe. */
static double safe_scale(sluice_type type, double largest)
{
    const double least = is_single(type) ? FLT_MIN / FLT_EPSILON : DBL_MIN / DBL_EPSILON;
    if (largest > 0 && largest < least)
        return least / largest;
    return largest > 1 / least ? 1 / least / largest : 1;
}

static sluice_status measure(struct job *job, sluice_block block, double *largest)
{
    if (!block.rows || !block.cols)
        return SLUICE_OK;
    return sluice_norm(job->flow, SLUICE_NORM_MAX, SLUICE_FULL, block, largest);
}

sluice_status run_gels(struct job *job)
{
    const struct call *call = job->call;
    const int nrhs = *call->nrhs;
    if (!nrhs)
        return SLUICE_OK;
    const struct problem problem = pose(job);
    double largest_a = 0;
    double largest_b = 0;
    sluice_status status = measure(job, sluice_whole(problem.A), &largest_a);
    if (!status)
        status = measure(job, sluice_block_at(problem.B, 0, 0, problem.given, nrhs), &largest_b);
    if (!status)
        status = job_begin(job, problem.F);
    if (status)
        return status;
    if (largest_a == 0) {
        job_clear(job, sluice_whole(problem.B));
        return SLUICE_OK;
    }

    const double scale_a = safe_scale(call->type, largest_a);
    const double scale_b = safe_scale(call->type, largest_b);
    host_scale(array_a(call), *call->m, *call->n, scale_a);
    host_scale(array_b(call), problem.given, nrhs, scale_b);
    status = factor_problem(job, &problem);
    if (status || *call->info)
        return status;
    status = solve(job, &problem);
    host_scale(array_b(call), problem.unknown, nrhs, scale_a);
    host_scale(array_b(call), problem.unknown, nrhs, 1 / scale_b);
    return status;
}
