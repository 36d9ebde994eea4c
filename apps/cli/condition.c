/*
 * A condition number is large too where rows or columns merely differ in scale, which seldom hurts.
 * So a large one gets a second opinion: how far X moves in one step of refinement towards an A
 * whose elements are all disturbed in their last bits. That shows both the error that X has and the
 * error that the rounding of the input allows, and neither grows with the scales.
 */
#include "condition.h"

#include "element.h"

static const double disturbance = 32;       /* the width of its range, in epsilons */
static const double harmless_change = 0.01; /* of the largest element of X */

static sluice_status read_disturbed(void *context, const sluice_tile *tile)
{
    const struct source *a = context;
    const double width = disturbance * type_epsilon(tile->type);
    const sluice_status status = a->read(a->context, tile);
    for (int64_t col = 0; !status && col < tile->cols; col++) {
        for (int64_t row = 0; row < tile->rows; row++) {
            const double noise = creal(random_at(tile->first_row + row, tile->first_col + col));
            element_set(tile, row, col, element_get(tile, row, col) * (1 + width * noise));
        }
    }
    return status;
}

/* A matrix with the shape and the tiles of `model`, whose values come from `fill`. */
static sluice_status create_like(sluice_flow *flow, const sluice_data *model, sluice_fill *fill,
                                 void *context, sluice_data **out)
{
    const sluice_matrix_spec *like = sluice_matrix_describe(model);
    const sluice_matrix_spec spec = {.type = like->type,
                                     .rows = like->rows,
                                     .cols = like->cols,
                                     .tile_rows = like->tile_rows,
                                     .tile_cols = like->tile_cols,
                                     .fill = fill,
                                     .fill_context = context};
    return sluice_matrix_create(flow, &spec, out);
}

/* residual -= a x, with only one column of a's tiles in memory at a time. */
static void subtract_product(sluice_flow *flow, sluice_data *residual, sluice_data *a,
                             sluice_data *x)
{
    const sluice_matrix_spec *spec = sluice_matrix_describe(a);
    const sluice_range all = sluice_all(a);
    for (int64_t j = 0; j < all.end_j; j++) {
        const int64_t first = j * spec->tile_cols;
        const int64_t width = smaller(spec->tile_cols, spec->cols - first);
        sluice_gemm(flow, sluice_real(-1), sluice_block_at(a, 0, first, spec->rows, width),
                    sluice_block_at(x, first, 0, width, sluice_matrix_describe(x)->cols),
                    sluice_real(1), sluice_whole(residual));
        sluice_discard(flow, sluice_tiles(a, 0, all.end_i, j, j + 1));
    }
}

static sluice_status largest_element(sluice_flow *flow, sluice_data *matrix, double *out)
{
    return sluice_norm(flow, SLUICE_NORM_MAX, SLUICE_FULL, sluice_whole(matrix), out);
}

static sluice_status try_disturbing(struct session *session, struct system *system,
                                    bool *is_harmless)
{
    sluice_flow *flow = session->flow;
    sluice_data *disturbed = NULL;
    sluice_data *residual = NULL;
    sluice_data *step = NULL;
    double change = 0;
    double size = 0;
    sluice_status status =
        create_like(flow, system->matrix, read_disturbed, &system->a, &disturbed);
    if (!status)
        status = create_like(flow, system->right, system->b.read, system->b.context, &residual);
    if (!status)
        status = create_like(flow, system->solution, NULL, NULL, &step);
    if (!status) {
        subtract_product(flow, residual, disturbed, system->solution);
        status = sluice_solve(system->factors, SLUICE_AS_IS, residual, step);
    }
    if (!status)
        status = largest_element(flow, step, &change);
    if (!status)
        status = largest_element(flow, system->solution, &size);
    *is_harmless = change < harmless_change * size;

    status = session_check(session, session_wait(session, status));
    sluice_data_destroy(disturbed);
    sluice_data_destroy(residual);
    sluice_data_destroy(step);
    return status;
}

sluice_status condition_judge(struct session *session, struct system *system, double norm)
{
    struct condition *condition = &system->report.condition;
    if (system->a.rows == 0 || system->a.cols == 0 || !isfinite(norm))
        return SLUICE_OK;
    session_phase(session, "Estimating", 0);
    sluice_status status = sluice_factors_condition(system->factors, norm, &condition->estimate);
    status = session_wait(session, status);
    if (status || condition->estimate < 0.1 / type_epsilon(system->report.type))
        return status;

    bool is_harmless = false;
    status = try_disturbing(session, system, &is_harmless);
    condition->effect = is_harmless ? CONDITION_FROM_SCALING : CONDITION_RUINOUS;
    return status;
}
