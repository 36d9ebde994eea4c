/*
 * A condition number is large too where rows or columns merely differ in scale, which seldom hurts.
 * So a large one is excused if the scales can explain most of it, and if X hardly moves in one step
 * of refinement towards an A whose elements are all disturbed in their last bits. That step shows
 * both the error that X has and the error that the rounding of the input allows.
 */
#include "condition.h"

#include "element.h"
#include "scales.h"

static const double disturbance = 32; /* the width of its range, in epsilons */

struct trial {
    sluice_data *disturbed, *residual, *step; /* shaped like A, B and X */
    struct scales scales;
};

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

static sluice_status create_trial(sluice_flow *flow, struct system *system, struct trial *trial)
{
    const struct source *b = &system->b;
    sluice_status status =
        create_like(flow, system->matrix, read_disturbed, &system->a, &trial->disturbed);
    if (!status)
        status = create_like(flow, system->right, b->read, b->context, &trial->residual);
    if (!status)
        status = create_like(flow, system->solution, NULL, NULL, &trial->step);
    return status ? status : scales_create(flow, trial->disturbed, &trial->scales);
}

/* Only one column of the disturbed tiles need be in memory at a time. */
static sluice_status submit_trial(sluice_flow *flow, const struct system *system,
                                  const struct trial *trial)
{
    const struct report *report = &system->report;
    const sluice_range all = sluice_all(trial->disturbed);
    for (int64_t j = 0; j < all.end_j; j++) {
        const sluice_range column = sluice_tiles(all.data, 0, all.end_i, j, j + 1);
        const int64_t first = j * report->tile;
        const int64_t width = smaller(report->tile, report->cols - first);
        scales_see(flow, &trial->scales, column);
        sluice_gemm(flow, sluice_real(-1), sluice_block_at(all.data, 0, first, report->rows, width),
                    sluice_block_at(system->solution, first, 0, width, report->b_cols),
                    sluice_real(1), sluice_whole(trial->residual));
        sluice_discard(flow, column);
    }
    return sluice_solve(system->factors, SLUICE_AS_IS, trial->residual, trial->step);
}

static sluice_status judge_trial(sluice_flow *flow, struct system *system,
                                 const struct trial *trial)
{
    struct report *report = &system->report;
    double change = 0;
    double size = 0;
    double spread = 0;
    sluice_status status =
        sluice_norm(flow, SLUICE_NORM_MAX, SLUICE_FULL, sluice_whole(trial->step), &change);
    if (!status)
        status =
            sluice_norm(flow, SLUICE_NORM_MAX, SLUICE_FULL, sluice_whole(system->solution), &size);
    if (!status)
        status = scales_spread(flow, &trial->scales, &spread);

    /* The step misses the part of a least-squares error that grows as the condition's square. */
    const double epsilon = type_epsilon(report->type);
    const double harmless_change = report->rows > report->cols ? disturbance * sqrt(epsilon) : 0.01;
    const bool is_excused = change <= harmless_change * size &&
                            report->condition.estimate <= spread * pow(epsilon, -0.75);
    report->condition.effect = is_excused ? CONDITION_FROM_SCALING : CONDITION_RUINOUS;
    return status;
}

static sluice_status try_to_excuse(struct session *session, struct system *system)
{
    struct trial trial = {0};
    sluice_status status = create_trial(session->flow, system, &trial);
    if (!status)
        status = submit_trial(session->flow, system, &trial);
    if (!status)
        status = judge_trial(session->flow, system, &trial);
    status = session_check(session, session_wait(session, status));
    sluice_data_destroy(trial.disturbed);
    sluice_data_destroy(trial.residual);
    sluice_data_destroy(trial.step);
    scales_destroy(&trial.scales);
    return status;
}

sluice_status condition_judge(struct session *session, struct system *system, double norm)
{
    double *estimate = &system->report.condition.estimate;
    if (system->a.rows == 0 || system->a.cols == 0 || !isfinite(norm))
        return SLUICE_OK;
    session_phase(session, "Estimating", 0);
    const sluice_status status =
        session_wait(session, sluice_factors_condition(system->factors, norm, estimate));
    if (status || *estimate < 0.1 / type_epsilon(system->report.type))
        return status;
    return try_to_excuse(session, system);
}
