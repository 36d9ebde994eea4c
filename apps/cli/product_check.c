/*
 * Freivalds's check: a wrong C is all but sure to show in C v - A (B v), which takes only one pass
 * over each matrix. It is done in double precision, and shares no code with the product.
 */
#include "element.h"
#include "product.h"

#include <sluice/task.h>

enum vector { PROBE, INNER, DIFFERENCE, VECTOR_COUNT }; /* v, B v, and C v - A (B v) */

struct term {
    double sign;
    bool is_transposed;
};

static sluice_status read_probe(void *context, const sluice_tile *tile)
{
    (void)context;
    for (int64_t row = 0; row < tile->rows; row++) {
        const double noise = creal(random_at(tile->first_row + row, 1));
        element_set(tile, row, 0, noise + copysign(0.5, noise)); /* never near zero, nor above 1 */
    }
    return SLUICE_OK;
}

/* The tiles are y, M and x: y += sign op(M) x. */
static sluice_status add_term(sluice_task *task, const sluice_tile tiles[], const void *value)
{
    (void)task;
    const struct term *term = value;
    const sluice_tile *y = &tiles[0];
    const sluice_tile *matrix = &tiles[1];
    for (int64_t col = 0; col < matrix->cols; col++) {
        for (int64_t row = 0; row < matrix->rows; row++) {
            const int64_t to = term->is_transposed ? col : row;
            const double complex x = element_get(&tiles[2], term->is_transposed ? row : col, 0);
            element_set(y, to, 0,
                        element_get(y, to, 0) + term->sign * element_get(matrix, row, col) * x);
        }
    }
    return SLUICE_OK;
}

static const sluice_kernel term_kernel = {.name = "check product", .cpu = add_term};

static void submit_term(sluice_flow *flow, sluice_data *y, sluice_data *matrix, sluice_data *x,
                        struct term term)
{
    const sluice_range all = sluice_all(matrix);
    for (int64_t j = 0; j < all.end_j; j++)
        for (int64_t i = 0; i < all.end_i; i++)
            sluice_submit(flow, &term_kernel, SLUICE_AT(matrix, i, j),
                          SLUICE_UPDATE(y, term.is_transposed ? j : i, 0),
                          SLUICE_READ(matrix, i, j), SLUICE_READ(x, term.is_transposed ? i : j, 0),
                          SLUICE_VALUE(term));
}

static sluice_status create_vectors(sluice_flow *flow, const struct product *product,
                                    sluice_data *vectors[VECTOR_COUNT])
{
    const sluice_matrix_spec *b = sluice_matrix_describe(product->right);
    const sluice_matrix_spec *c = sluice_matrix_describe(product->result);
    sluice_matrix_spec specs[VECTOR_COUNT] = {
        [PROBE] = {.rows = b->cols, .tile_rows = b->tile_cols, .fill = read_probe},
        [INNER] = {.rows = b->rows, .tile_rows = b->tile_rows},
        [DIFFERENCE] = {.rows = c->rows, .tile_rows = c->tile_rows}};
    sluice_status status = SLUICE_OK;
    for (enum vector vector = 0; !status && vector < VECTOR_COUNT; vector++) {
        specs[vector].type = type_for_both(c->type, SLUICE_F64);
        specs[vector].cols = 1;
        specs[vector].prefer_cores = true;
        status = sluice_matrix_create(flow, &specs[vector], &vectors[vector]);
    }
    return status;
}

static sluice_status infinity_norm(sluice_flow *flow, sluice_block block, double *norm)
{
    return sluice_norm(flow, SLUICE_NORM_INFINITY, SLUICE_FULL, block, norm);
}

static sluice_status measure_difference(struct session *session, const struct product *product,
                                        double *norm)
{
    sluice_flow *flow = session->flow;
    sluice_data *vectors[VECTOR_COUNT] = {NULL};
    sluice_status status = create_vectors(flow, product, vectors);
    if (!status) {
        const struct term plain = {.sign = 1};
        const struct term opposed = {.sign = -1, .is_transposed = product->op == SLUICE_TRANSPOSE};
        submit_term(flow, vectors[INNER], product->right, vectors[PROBE], plain);
        submit_term(flow, vectors[DIFFERENCE], product->result, vectors[PROBE], plain);
        submit_term(flow, vectors[DIFFERENCE], product->left, vectors[INNER], opposed);
        status = infinity_norm(flow, sluice_whole(vectors[DIFFERENCE]), norm);
    }
    session_check(session, status);
    for (enum vector vector = 0; vector < VECTOR_COUNT; vector++)
        sluice_data_destroy(vectors[vector]);
    return status;
}

static sluice_status check_for_overflow(sluice_flow *flow, const struct product *product)
{
    double largest = 0;
    const sluice_status status =
        sluice_norm(flow, SLUICE_NORM_MAX, SLUICE_FULL, sluice_whole(product->result), &largest);
    if (status || isfinite(largest))
        return status;
    return sluice_fail(STATUS_OVERFLOW, "the product overflows %s precision",
                       precision_name(product->report.type));
}

sluice_status product_check(struct session *session, struct product *product)
{
    sluice_flow *flow = session->flow;
    double difference = 0;
    double left = 0;
    double right = 0;
    session_phase(session, "Checking", 0);
    sluice_status status = measure_difference(session, product, &difference);
    if (!status && !isfinite(difference))
        status = check_for_overflow(flow, product);
    if (!status)
        status =
            infinity_norm(flow, sluice_with_op(product->op, sluice_whole(product->left)), &left);
    if (!status)
        status = infinity_norm(flow, sluice_whole(product->right), &right);
    const double error = difference == 0 ? 0 : difference / left / right;
    product->report.residual.backward_error = isfinite(left) && isfinite(right) ? error : NAN;
    return session_wait(session, status);
}
