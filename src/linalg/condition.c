/*
 * Hager's estimate of ||A^-1|| in the 1-norm, with Higham's safeguards. ||A^-1 x|| is convex in x,
 * and is largest at a unit vector. A solve with A^H gives its gradient, which names the next one.
 */
#include "kernels/cpu/element.h"
#include "linalg/factors.h"
#include "linalg/norm.h"

#include <math.h>

enum { MOST_UNIT_VECTORS = 4, OPENING = -1 };

/* What is read of a solution: the first column, but for `second_sum`. */
struct survey {
    double sum, second_sum, largest;
    int64_t largest_at, changed_signs;
};

struct estimator {
    sluice_factors *factors;
    sluice_type type;
    int64_t order;
    /* The size of the right-hand sides. With the root of A's norm, nothing leaves the range. */
    double scale;
    sluice_data *x, *signs, *surveys;
};

struct request {
    int64_t unit, order; /* `unit` is a row, or OPENING */
    double scale;
    bool takes_signs;
};

/* The opening has equal elements, and beside them a vector that catches what fools the search. */
static sluice_status start_cpu(sluice_task *task, const sluice_tile tiles[], const void *value)
{
    (void)task;
    const struct request *request = value;
    const sluice_tile *x = &tiles[0];
    for (int64_t at = 0; at < x->rows; at++) {
        const int64_t row = x->first_row + at;
        const double ramp = 1 + (double)row / (double)max64(request->order - 1, 1);
        const bool is_set = request->unit == OPENING || request->unit == row;
        element_put(x, at, 0, is_set ? request->scale : 0);
        if (x->cols > 1)
            element_put(x, at, 1, (row % 2 ? -ramp : ramp) * request->scale);
    }
    return SLUICE_OK;
}

/* (x, signs, survey) */
static sluice_status survey_cpu(sluice_task *task, const sluice_tile tiles[], const void *value)
{
    (void)task;
    const struct request *request = value;
    const sluice_tile *x = &tiles[0];
    struct survey survey = {0};
    for (int64_t at = 0; at < x->rows; at++) {
        const double complex element = element_at(x, at, 0);
        const double modulus = cabs(element);
        survey.sum += modulus;
        survey.second_sum += x->cols > 1 ? cabs(element_at(x, at, 1)) : 0;
        if (modulus > survey.largest) {
            survey.largest = modulus;
            survey.largest_at = x->first_row + at;
        }
        if (request->takes_signs) {
            const double complex sign = request->scale * (modulus > 0 ? element / modulus : 1);
            survey.changed_signs += sign != element_at(&tiles[1], at, 0);
            element_put(&tiles[1], at, 0, sign);
        }
    }
    *(struct survey *)tiles[2].data = survey;
    return SLUICE_OK;
}

static sluice_status merge_cpu(sluice_task *task, const sluice_tile tiles[], const void *value)
{
    (void)task, (void)value;
    struct survey *survey = tiles[0].data;
    const struct survey *more = tiles[1].data;
    survey->sum += more->sum;
    survey->second_sum += more->second_sum;
    survey->changed_signs += more->changed_signs;
    if (more->largest > survey->largest) {
        survey->largest = more->largest;
        survey->largest_at = more->largest_at;
    }
    return SLUICE_OK;
}

/* Solve in place, and read the result. A solution with A leaves its signs in `signs`. */
static sluice_status solve(const struct estimator *e, sluice_op op, sluice_data *x,
                           struct survey *out)
{
    static const sluice_kernel survey = {.name = "survey", .cpu = survey_cpu};
    static const sluice_kernel merge = {.name = "merge", .cpu = merge_cpu};
    sluice_flow *flow = e->factors->flow;
    if (factors_are_orthogonal(e->factors))
        sluice_trsm(flow, SLUICE_LEFT, SLUICE_UPPER, SLUICE_NON_UNIT, sluice_real(1),
                    sluice_with_op(op, factors_triangle(e->factors)), sluice_whole(x));
    else
        factors_solve(e->factors, op, x, x);

    const struct request request = {.scale = e->scale, .takes_signs = op == SLUICE_AS_IS};
    for (int64_t i = 0; i < x->rows; i++)
        sluice_submit(flow, &survey, SLUICE_READ(x, i, 0), SLUICE_UPDATE(e->signs, i, 0),
                      SLUICE_WRITE(e->surveys, 0, i), SLUICE_VALUE(request));
    sluice_reduce(flow, &merge, sluice_all(e->surveys));
    return sluice_read(flow, e->surveys, 0, 0, out, sizeof *out);
}

static sluice_status try_vector(const struct estimator *e, int64_t unit, sluice_data *x,
                                struct survey *out)
{
    static const sluice_kernel start = {.name = "trial vector", .cpu = start_cpu};
    const struct request request = {.unit = unit, .order = e->order, .scale = e->scale};
    for (int64_t i = 0; i < x->rows; i++)
        sluice_submit(e->factors->flow, &start, SLUICE_WRITE(x, i, 0), SLUICE_VALUE(request));
    return solve(e, SLUICE_AS_IS, x, out);
}

/* A lower bound on the inverse's norm, times the scale, and the last unit vector that raised it. */
struct estimate {
    double norm;
    int64_t unit;
};

/* NaN comes from an overflow. */
static double larger(double a, double b)
{
    return isnan(a) || isnan(b) ? INFINITY : fmax(a, b);
}

/* It goes on from the signs of the latest solution. */
static sluice_status climb(const struct estimator *e, struct estimate *best)
{
    for (int tried = 0; tried < MOST_UNIT_VECTORS && isfinite(best->norm); tried++) {
        struct survey gradient = {0};
        struct survey solution = {0};
        sluice_copy(e->factors->flow, SLUICE_FULL, sluice_whole(e->signs), sluice_whole(e->x));
        sluice_status status = solve(e, SLUICE_ADJOINT, e->x, &gradient);
        if (status || (tried && gradient.largest_at == best->unit))
            return status;
        status = try_vector(e, gradient.largest_at, e->x, &solution);
        if (status || (tried && solution.sum <= best->norm))
            return status;
        *best = (struct estimate){larger(best->norm, solution.sum), gradient.largest_at};
        if (!solution.changed_signs)
            break;
    }
    return SLUICE_OK;
}

static sluice_status search(const struct estimator *e, struct estimate *best)
{
    sluice_matrix_spec spec = *sluice_matrix_describe(e->x);
    spec.cols = spec.tile_cols = 2;
    sluice_data *pair = NULL;
    if (sluice_matrix_create(e->factors->flow, &spec, &pair))
        return sluice_wait(e->factors->flow);
    struct survey opening = {0};
    sluice_status status = try_vector(e, OPENING, pair, &opening);
    sluice_data_destroy(pair);

    *best = (struct estimate){larger(opening.sum / (double)e->order, 0), 0};
    if (!status && e->order > 1)
        status = climb(e, best);
    best->norm = larger(best->norm, opening.second_sum / (1.5 * (double)e->order));
    return status;
}

/* Search, or if `only_confirms`, measure `best->unit` again. The result is the condition. */
static sluice_status estimate(sluice_factors *factors, double norm, bool only_confirms,
                              struct estimate *best)
{
    struct estimator e = {.factors = factors,
                          .type = sluice_matrix_describe(factors->A)->type,
                          .order = factors_triangle(factors).rows,
                          .scale = ldexp(1, ilogb(norm) / 2)};
    e.x = factors_workspace(factors, e.type, 1);
    e.signs = factors_workspace(factors, e.type, 1);
    const sluice_matrix_spec spec = {.type = SLUICE_BYTE,
                                     .rows = sizeof(struct survey),
                                     .cols = sluice_all(e.x).end_i,
                                     .tile_rows = sizeof(struct survey),
                                     .tile_cols = 1,
                                     .grid_rows = 1,
                                     .prefer_cores = true};
    sluice_matrix_create(factors->flow, &spec, &e.surveys);

    sluice_status status = SLUICE_OK;
    if (!e.x || !e.signs || !e.surveys) {
        status = sluice_wait(factors->flow);
    } else if (only_confirms) {
        struct survey solution = {0};
        status = try_vector(&e, best->unit, e.x, &solution);
        best->norm = larger(solution.sum, 0);
    } else {
        status = search(&e, best);
    }
    best->norm *= norm / e.scale;
    sluice_data_destroy(e.x);
    sluice_data_destroy(e.signs);
    sluice_data_destroy(e.surveys);
    return status;
}

/*
 * Factors in single precision cannot tell a condition of 1e9 from one of 1e19, so a refined solve
 * confirms their estimate. If that falls back to double precision, the search starts again.
 */
static sluice_status estimate_mixed(sluice_factors *factors, double norm, struct estimate *best)
{
    sluice_status status = estimate(factors->inner, norm, false, best);
    if (!status)
        status = estimate(factors, norm, true, best);
    if (!status && sluice_factors_refinements(factors) < 0)
        status = estimate(factors->inner, norm, false, best);

    /* The fallback may have found A singular, which is an answer here. */
    int64_t column = 0;
    if (status == SLUICE_ESINGULAR && !sluice_factors_singular(factors, &column) && column) {
        best->norm = INFINITY;
        return SLUICE_OK;
    }
    return status;
}

static sluice_status triangle_norm(sluice_factors *factors, double *norm)
{
    const struct measure_op sums = {.measure = MEASURE_SUM, .part = SLUICE_UPPER};
    return measure_total(factors->flow,
                         measure_lines(factors->flow, factors_triangle(factors), sums),
                         MEASURE_LARGEST, norm);
}

sluice_status sluice_factors_condition(sluice_factors *factors, double norm, double *condition)
{
    static const char caller[] = "sluice_factors_condition";
    if (factors_check(caller, factors))
        return SLUICE_EINVAL;
    if (!factors_are_orthogonal(factors) && factors_check_square(caller, factors))
        return sluice_wait(factors->flow);

    int64_t column = 0;
    sluice_status status = sluice_factors_singular(factors, &column);
    if (!status && !column && factors_are_orthogonal(factors))
        status = triangle_norm(factors, &norm);
    if (status)
        return status;
    if (column || norm == INFINITY || !factors_triangle(factors).rows) {
        *condition = factors_triangle(factors).rows ? INFINITY : 1;
        return SLUICE_OK;
    }
    if (!(norm > 0)) {
        sluice_flow_fail(factors->flow, SLUICE_EINVAL, "%s: A's norm cannot be %g", caller, norm);
        return sluice_wait(factors->flow);
    }

    struct estimate best = {0};
    status = sluice_factors_refinements(factors) < 0
                 ? estimate(factors_proper(factors), norm, false, &best)
                 : estimate_mixed(factors, norm, &best);
    if (!status)
        *condition = best.norm;
    return status;
}
