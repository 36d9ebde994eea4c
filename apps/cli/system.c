#include "system.h"

#include "element.h"
#include "residual.h"

#include <inttypes.h>
#include <sluice/linalg.h>

#define SHAPE "%" PRId64 " x %" PRId64

enum { TILES_A_TASK = 3 };

static sluice_status check_shapes(const struct source *a, const struct source *b)
{
    if (a->rows != a->cols)
        return sluice_fail(SLUICE_EINPUT, "A must be square, but %s is " SHAPE, a->name, a->rows,
                           a->cols);
    if (b->rows != a->rows)
        return sluice_fail(SLUICE_EINPUT,
                           "B must have as many rows as A, but %s is " SHAPE " and %s is " SHAPE
                           "%s",
                           a->name, a->rows, a->cols, b->name, b->rows, b->cols,
                           b->cols == a->rows ? "; a right-hand side is a column" : "");
    return SLUICE_OK;
}

/*
 * No task needs more than three of the largest tile, on cores or on a GPU. Asking about just that
 * tile first makes an error name a budget that is enough for all phases.
 */
static void check_task_room(sluice_flow *flow, const struct system *system, bool on_cores)
{
    const sluice_matrix_spec *b = sluice_matrix_describe(system->solution);
    const int64_t rows = smaller(b->tile_rows, b->rows);
    const int64_t b_cols = smaller(b->tile_cols, b->cols);
    const int64_t cols = b_cols > rows ? b_cols : rows;
    const sluice_matrix_spec spec = {.type = b->type,
                                     .rows = rows,
                                     .cols = cols,
                                     .tile_rows = rows,
                                     .tile_cols = cols,
                                     .prefer_cores = on_cores};
    sluice_data *largest = NULL;
    if (!sluice_matrix_create(flow, &spec, &largest))
        sluice_reserve(flow, largest, TILES_A_TASK);
    sluice_data_destroy(largest);
}

/* A lack of room must show before any loading: a small sparse file can describe a huge matrix. */
static sluice_status reserve_room(struct session *session, const struct system *system)
{
    sluice_flow *flow = session->flow;
    check_task_room(flow, system, true);
    check_task_room(flow, system, false);
    sluice_status status = sluice_wait(flow);
    if (status)
        return status;
    sluice_reserve(flow, system->factor, TILES_A_TASK);
    sluice_reserve(flow, system->solution, TILES_A_TASK);
    status = sluice_wait(flow);
    return status ? status : session_tell_of_spilling(session);
}

sluice_status system_create(struct session *session, struct system *system)
{
    sluice_flow *flow = session->flow;
    const struct source *a = &system->a;
    const struct source *b = &system->b;
    const sluice_type type = type_with(type_is_complex(a->type) || type_is_complex(b->type),
                                       type_is_single(a->type) && type_is_single(b->type));
    const sluice_matrix_spec a_spec = {
        .type = type, .part = SLUICE_LOWER, .rows = a->rows, .cols = a->cols};
    sluice_status status = check_shapes(a, b);
    if (!status)
        status = sluice_matrix_create(flow, &a_spec, &system->factor);
    if (status)
        return status;

    const int64_t tile = sluice_matrix_describe(system->factor)->tile_rows;
    const sluice_matrix_spec b_spec = {
        .type = type, .rows = b->rows, .cols = b->cols, .tile_rows = tile};
    system->report =
        (struct report){.type = type, .order = a->rows, .right_hand_sides = b->cols, .tile = tile};
    status = sluice_matrix_create(flow, &b_spec, &system->solution);
    return status ? status : reserve_room(session, system);
}

double system_flops(const struct system *system, int64_t right_hand_sides)
{
    const double n = (double)system->report.order;
    const double flops = n * n * (n / 3 + 2 * (double)right_hand_sides);
    return type_is_complex(system->report.type) ? 4 * flops : flops;
}

sluice_status system_check(struct session *session, struct system *system)
{
    struct report *report = &system->report;
    const sluice_status status =
        sluice_cholesky_logdet(session->flow, system->factor, &report->logdet);
    if (status)
        return status;
    sluice_data_destroy(system->factor);
    system->factor = NULL;
    return backward_error(session, &system->a, &system->b, system->solution,
                          &report->backward_error);
}

sluice_status system_destroy(struct session *session, struct system *system, sluice_status status)
{
    session_check(session, status);
    sluice_data_destroy(system->factor);
    sluice_data_destroy(system->solution);
    sluice_file_close(system->a.file);
    sluice_file_close(system->b.file);
    return status;
}
