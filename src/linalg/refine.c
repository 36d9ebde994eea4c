/*
 * X += A^-1 (B - A X), with the residual in double precision and the solve in single. Each step
 * reads A once and the factors once.
 */
#include "linalg/refine.h"

#include "kernels/cpu/element.h"
#include "linalg/norm.h"
#include "linalg/update.h"

#include <float.h>
#include <math.h>

enum { MOST_STEPS = 30 };

struct iteration {
    const struct refinement *problem;
    sluice_flow *flow;
    /* These have the same tiles. The last is in single precision. */
    sluice_data *solution, *residual, *correction;
    /* The largest modulus in each column, from measure_lines(). */
    sluice_data *b_sizes, *r_sizes;
};

/*
 * A residual is scaled by a power of two, to about the root of A's norm. Then neither it nor the
 * correction leaves the range of single precision.
 */
static int exponent_for(double size, double norm)
{
    return size > 0 && isfinite(size) ? ilogb(norm) / 2 - ilogb(size) : 0;
}

/* (residual, its sizes, correction), with A's norm */
static sluice_status narrow_cpu(sluice_task *task, const sluice_tile tiles[], const void *norm)
{
    (void)task;
    const int64_t count = tiles[0].rows * (type_is_complex(tiles[0].type) ? 2 : 1);
    for (int64_t col = 0; col < tiles[0].cols; col++) {
        const int exponent = exponent_for(((double *)tiles[1].data)[col], *(const double *)norm);
        const double *from = tile_part(tiles[0], 0, col, 1, 1).data;
        float *to = tile_part(tiles[2], 0, col, 1, 1).data;
        for (int64_t at = 0; at < count; at++)
            to[at] = (float)ldexp(from[at], exponent);
    }
    return SLUICE_OK;
}

/* (correction, the residual's sizes, solution), with A's norm */
static sluice_status correct_cpu(sluice_task *task, const sluice_tile tiles[], const void *norm)
{
    (void)task;
    const int64_t count = tiles[0].rows * (type_is_complex(tiles[0].type) ? 2 : 1);
    for (int64_t col = 0; col < tiles[0].cols; col++) {
        const int exponent = exponent_for(((double *)tiles[1].data)[col], *(const double *)norm);
        const float *from = tile_part(tiles[0], 0, col, 1, 1).data;
        double *to = tile_part(tiles[2], 0, col, 1, 1).data;
        for (int64_t at = 0; at < count; at++)
            to[at] += ldexp(from[at], -exponent);
    }
    return SLUICE_OK;
}

/* (the sizes of x, r and b), with A's norm: the first become r / (norm x + b) */
static sluice_status errors_cpu(sluice_task *task, const sluice_tile tiles[], const void *norm)
{
    (void)task;
    double *x = tiles[0].data;
    const double *r = tiles[1].data;
    const double *b = tiles[2].data;
    for (int64_t at = 0; at < tiles[0].rows; at++) {
        if (x[at] == 0)
            x[at] = r[at] != 0;
        else /* in a form that does not overflow */
            x[at] = r[at] / x[at] / (*(const double *)norm + b[at] / x[at]);
    }
    return SLUICE_OK;
}

static sluice_data *column_sizes(sluice_data *matrix)
{
    return measure_lines(matrix->flow, sluice_whole(matrix),
                         (struct measure_op){.measure = MEASURE_LARGEST});
}

static void rescale(const struct iteration *it, const sluice_kernel *kernel, sluice_data *from,
                    sluice_arg_kind access, sluice_data *to)
{
    for (int64_t j = 0; j < from->cols; j++)
        for (int64_t i = 0; i < from->rows; i++)
            sluice_submit(it->flow, kernel, SLUICE_READ(from, i, j), SLUICE_READ(it->r_sizes, j, 0),
                          sluice_make_arg(access, to, NULL, i, j), SLUICE_VALUE(it->problem->norm));
}

static void correct(const struct iteration *it)
{
    static const sluice_kernel narrow = {.name = "narrow", .cpu = narrow_cpu};
    static const sluice_kernel add = {.name = "correct", .cpu = correct_cpu};
    rescale(it, &narrow, it->residual, SLUICE_ARG_WRITE, it->correction);
    factors_solve(it->problem->coarse, it->problem->op, it->correction, it->correction);
    rescale(it, &add, it->correction, SLUICE_ARG_UPDATE, it->solution);
}

static void take_residual(struct iteration *it, sluice_data *B)
{
    const struct refinement *problem = it->problem;
    const sluice_block A = sluice_with_op(problem->op, sluice_whole(problem->A));
    const sluice_block X = sluice_whole(it->solution);
    const sluice_block R = sluice_whole(it->residual);
    sluice_copy(it->flow, SLUICE_FULL, sluice_whole(B), R);
    if (problem->coarse->method == SLUICE_CHOLESKY)
        block_hemm(it->flow, cholesky_part(problem->A), -1, A, X, 1, R);
    else
        sluice_gemm(it->flow, sluice_real(-1), A, X, sluice_real(1), R);
    sluice_data_destroy(it->r_sizes);
    it->r_sizes = column_sizes(it->residual);
}

/* The largest backward error of any column. */
static sluice_status read_error(const struct iteration *it, double *error)
{
    static const sluice_kernel errors = {.name = "backward errors", .cpu = errors_cpu};
    sluice_data *sizes = column_sizes(it->solution);
    for (int64_t j = 0; sizes && j < sizes->rows; j++)
        sluice_submit(it->flow, &errors, SLUICE_UPDATE(sizes, j, 0), SLUICE_READ(it->r_sizes, j, 0),
                      SLUICE_READ(it->b_sizes, j, 0), SLUICE_VALUE(it->problem->norm));
    return measure_total(it->flow, sizes, MEASURE_LARGEST, error);
}

/*
 * The errors fall at a steady rate until they meet the rounding of the residual itself, which no
 * solve in double precision gets below. `errors` are the latest three, the newest first.
 */
static bool has_converged(const double errors[3], int step, double enough, int64_t order)
{
    const double rate = errors[0] / errors[1];
    if (errors[0] <= enough)
        return true;
    if (step >= 2 && errors[0] <= 4 * DBL_EPSILON && rate > 100 * errors[1] / errors[2])
        return true;
    return rate > 0.5 && errors[0] <= (4 + sqrt((double)order) / 8) * DBL_EPSILON;
}

/*
 * Where A's columns differ much in scale, even the first solution has a tiny backward error. So the
 * error must also fall by nearly as many bits as double precision has more than the factors.
 */
static double error_that_is_enough(const sluice_flow *flow, double first_error)
{
    return fmin(DBL_EPSILON / 2, first_error * (flow_scale(flow)->gpus ? 0x1p-39 : 0x1p-26));
}

static sluice_status iterate(struct iteration *it, sluice_data *B, int *steps)
{
    sluice_copy(it->flow, SLUICE_FULL, sluice_whole(B), sluice_whole(it->residual));
    it->b_sizes = column_sizes(it->residual);
    it->r_sizes = column_sizes(it->residual);

    double errors[3] = {1, 1, 1};
    double enough = 0;
    for (int step = 0; step <= MOST_STEPS; step++) {
        correct(it);
        take_residual(it, B);
        errors[2] = errors[1];
        errors[1] = errors[0];
        const sluice_status status = read_error(it, &errors[0]);
        if (status)
            return status;
        if (step == 0)
            enough = error_that_is_enough(it->flow, errors[0]);
        if (has_converged(errors, step, enough, sluice_matrix_describe(B)->rows))
            *steps = step;
        if (*steps != NO_CONVERGENCE || !(errors[0] <= errors[1] / 2))
            break;
    }
    return SLUICE_OK;
}

sluice_status refine(const struct refinement *refinement, sluice_data *B, sluice_data *X,
                     int *steps)
{
    const sluice_factors *coarse = refinement->coarse;
    const sluice_matrix_spec *b = sluice_matrix_describe(B);
    struct iteration it = {.problem = refinement, .flow = coarse->flow};
    it.solution = factors_workspace(coarse, b->type, b->cols);
    it.residual = factors_workspace(coarse, b->type, b->cols);
    it.correction = factors_workspace(coarse, sluice_matrix_describe(coarse->A)->type, b->cols);

    *steps = NO_CONVERGENCE;
    const sluice_status status =
        it.solution && it.residual && it.correction ? iterate(&it, B, steps) : sluice_wait(it.flow);
    if (*steps != NO_CONVERGENCE)
        sluice_copy(it.flow, SLUICE_FULL, sluice_whole(it.solution), sluice_whole(X));
    sluice_data *const temporaries[] = {it.solution, it.residual, it.correction, it.b_sizes,
                                        it.r_sizes};
    for (int at = 0; at < COUNT_OF(temporaries); at++)
        sluice_data_destroy(temporaries[at]);
    return status;
}
