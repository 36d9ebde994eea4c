/* QR and LQ factors: the choice of their form, and the solves with them. */
#include "linalg/qr.h"

#include "base/status.h"
#include "flow/services.h"
#include "linalg/panel.h"
#include "linalg/resume.h"
#include "linalg/update.h"

#include <stdlib.h>

double qr_factor_flops(const struct matrix *V, int64_t rows, int64_t cols)
{
    const double order = (double)min64(rows, cols);
    return qr_flops(V, order * order * ((double)max64(rows, cols) - order / 3));
}

sluice_data *qr_matrix_like(const struct matrix *model, struct tiling rows, struct tiling cols)
{
    const sluice_matrix_spec spec = {.type = model->spec.type,
                                     .rows = rows.length,
                                     .cols = cols.length,
                                     .tile_rows = rows.size,
                                     .tile_cols = cols.size,
                                     .grid_rows = model->spec.grid_rows,
                                     .grid_cols = model->spec.grid_cols,
                                     .prefer_cores = model->spec.prefer_cores};
    sluice_data *matrix = NULL;
    sluice_matrix_create(model->data.flow, &spec, &matrix);
    return matrix;
}

sluice_data *qr_new_operand(const struct qr *qr, int64_t cols)
{
    const struct matrix *V = qr_matrix(qr);
    sluice_data *operand = qr_matrix_like(V, V->rows, (struct tiling){cols, V->cols.size});
    if (operand)
        flow_reserve(qr->base.flow, operand, 1);
    return operand;
}

void qr_multiply(const struct qr *qr, enum qr_product product, sluice_data *C)
{
    if (qr->tree_height)
        qr_tree_multiply(qr, product, C);
    else
        qr_panels_multiply(qr, product, C);
}

/*
 * With F = Q R the matrix that was factored, least squares is X = R^-1 Q^H B, and the least norm
 * with F^H is X = Q R^-H B. A transpose is an adjoint with B and X conjugated.
 */
static void solve(sluice_factors *factors, sluice_op op, sluice_data *B, sluice_data *X)
{
    const struct qr *qr = CONTAINER_OF(factors, struct qr, base);
    sluice_flow *flow = factors->flow;
    const sluice_matrix_spec *F = &qr_matrix(qr)->spec;
    const int64_t count = sluice_whole(B).cols;
    sluice_data *work = qr_new_operand(qr, count);
    if (!work)
        return;
    const bool is_least_norm = (op == SLUICE_AS_IS) == (factors->method == SLUICE_LQ);
    const bool conjugates = op == SLUICE_TRANSPOSE && type_is_complex(F->type);
    const sluice_block R = sluice_block_at(qr->levels[0].V, 0, 0, F->cols, F->cols);
    const sluice_block top = sluice_block_at(work, 0, 0, F->cols, count);
    const sluice_block given = is_least_norm ? top : sluice_whole(work);
    const sluice_block solution = is_least_norm ? sluice_whole(work) : top;

    sluice_copy(flow, SLUICE_FULL, sluice_whole(B), given);
    if (conjugates)
        block_conjugate(flow, given);
    if (!is_least_norm)
        qr_multiply(qr, Q_ADJOINT_TIMES, work);
    sluice_trsm(flow, SLUICE_LEFT, SLUICE_UPPER, SLUICE_NON_UNIT, sluice_real(1),
                sluice_with_op(is_least_norm ? SLUICE_ADJOINT : SLUICE_AS_IS, R), top);
    if (is_least_norm)
        qr_multiply(qr, Q_TIMES, work);
    if (conjugates)
        block_conjugate(flow, solution);
    sluice_copy(flow, SLUICE_FULL, solution, sluice_whole(X));
    sluice_data_destroy(work);
}

void qr_drop_triangles_and_tree(struct qr *qr)
{
    sluice_data_destroy(qr->levels[0].T);
    qr->levels[0].T = NULL;
    for (int level = 1; level < qr->tree_height; level++) {
        sluice_data_destroy(qr->levels[level].V);
        sluice_data_destroy(qr->levels[level].T);
    }
    qr->tree_height = 0;
}

static void destroy(sluice_factors *factors)
{
    struct qr *qr = CONTAINER_OF(factors, struct qr, base);
    qr_drop_triangles_and_tree(qr);
    if (qr->levels[0].V != factors->A)
        sluice_data_destroy(qr->levels[0].V);
    free(qr);
}

/* The choice follows the budget, so work that is resumed keeps its own. */
static bool takes_tree(sluice_flow *flow, const sluice_matrix_spec *F,
                       const sluice_checkpoint *checkpoint)
{
    const struct manifest *found = checkpoint_found(checkpoint);
    if (found)
        return found->header->variant == VARIANT_TREE && F->cols && F->rows > F->cols &&
               resume_tile(checkpoint) > F->cols;
    return qr_tree_leaf_rows(flow, F->type, F->rows, F->cols) > 0;
}

/* Factor F, where it is if its tiles allow that. Unless F is A, it passes to the factors. */
static sluice_status factor(sluice_method method, sluice_data *A, sluice_data *F,
                            sluice_checkpoint *checkpoint, sluice_factors **out)
{
    static const struct factors_ops ops = {.solve = solve, .destroy = destroy};
    sluice_flow *flow = A->flow;
    const bool is_tree = takes_tree(flow, sluice_matrix_describe(F), checkpoint);
    sluice_data *V =
        (is_tree ? qr_tree_workable : panel_workable)(flow, F, resume_tile(checkpoint));
    if (F != A && F != V)
        sluice_data_destroy(F);

    struct qr *qr = calloc(1, sizeof *qr);
    if (!qr) {
        sluice_data_destroy(V == A ? NULL : V);
        return flow_lose_step(flow, fail_memory("the factors' record"));
    }
    qr->base = (sluice_factors){.ops = &ops, .flow = flow, .method = method, .A = A, .triangle = V};
    qr->levels[0].V = V;
    if (!V || !(is_tree ? qr_tree_factor : qr_panels_factor)(qr, checkpoint)) {
        destroy(&qr->base);
        return SLUICE_ENOMEM;
    }
    *out = &qr->base;
    return SLUICE_OK;
}

sluice_status qr_factor(sluice_flow *flow, sluice_data *A, sluice_checkpoint *checkpoint,
                        sluice_factors **out)
{
    flow_reserve(flow, A, 1);
    const sluice_status status = factor(SLUICE_QR, A, A, checkpoint, out);
    if (status || (*out)->triangle == A)
        return status;

    /* A tree's reflectors mean nothing to the caller. */
    const bool is_tree = CONTAINER_OF(*out, struct qr, base)->tree_height > 0;
    return sluice_copy(flow, is_tree ? SLUICE_UPPER : SLUICE_FULL, sluice_whole((*out)->triangle),
                       sluice_whole(A));
}

sluice_status lq_factor(sluice_flow *flow, sluice_data *A, sluice_checkpoint *checkpoint,
                        sluice_factors **out)
{
    const sluice_matrix_spec *given = sluice_matrix_describe(A);
    const int64_t tile = resume_tile(checkpoint)
                             ? resume_tile(checkpoint)
                             : qr_tile_size(flow, given->type, given->cols, given->rows);
    const sluice_matrix_spec spec = {.type = given->type,
                                     .rows = given->cols,
                                     .cols = given->rows,
                                     .tile_rows = tile,
                                     .tile_cols = tile,
                                     .prefer_cores = given->prefer_cores};
    sluice_data *adjoint = NULL;
    const sluice_status status = sluice_matrix_create(flow, &spec, &adjoint);
    if (status)
        return status;
    flow_reserve(flow, adjoint, 1);
    sluice_copy(flow, SLUICE_FULL, sluice_with_op(SLUICE_ADJOINT, sluice_whole(A)),
                sluice_whole(adjoint));
    return factor(SLUICE_LQ, A, adjoint, checkpoint, out);
}

/*
 * Forming and applying the triangles T adds work in proportion to a panel's share of the columns.
 * So cores, whose products are fast on small tiles too, get narrower panels than for LU.
 */
static int64_t widest_panel_on_cores(const struct flow_scale *scale, sluice_type type, int64_t rows,
                                     int64_t cols)
{
    enum { FAST_ENOUGH = 192 };
    return min64(tile_size_for(scale, type, max64(rows, cols) / 2),
                 max64(tile_size_for(scale, type, min64(rows, cols)), FAST_ENOUGH));
}

int64_t qr_tile_size(sluice_flow *flow, sluice_type type, int64_t rows, int64_t cols)
{
    const struct flow_scale *scale = flow_scale(flow);
    const int64_t leaf_rows = qr_tree_leaf_rows(flow, type, rows, cols);
    if (leaf_rows && scale->tile == SETTING_AUTO)
        return leaf_rows;
    const int64_t usual = panel_tile_size(flow, type, rows, cols);
    return scale->gpus ? usual : min64(usual, widest_panel_on_cores(scale, type, rows, cols));
}
