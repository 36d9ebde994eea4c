/* What callers can do with Q: apply it, form it, and have it as LAPACK's reflectors. */
#include "flow/services.h"
#include "linalg/qr.h"
#include "linalg/triangle.h"
#include "linalg/update.h"

#include <inttypes.h>

static sluice_status check_factors(const char *caller, const sluice_factors *factors)
{
    if (factors_check(caller, factors))
        return SLUICE_EINVAL;
    if (factors->method != SLUICE_QR)
        return sluice_flow_fail(factors->flow, SLUICE_EINVAL,
                                "%s: the factors are not those of SLUICE_QR", caller);
    return SLUICE_OK;
}

/* Whether Q can multiply `data` from this side. */
static sluice_status check_result(const char *caller, const sluice_factors *factors,
                                  sluice_side side, sluice_data *data)
{
    if (check_factors(caller, factors) || !check_operand(factors->flow, caller, data))
        return SLUICE_EINVAL;
    const sluice_matrix_spec *A = sluice_matrix_describe(factors->A);
    const sluice_matrix_spec *C = sluice_matrix_describe(data);
    const char *fault = NULL;
    if (data == factors->A)
        fault = "the result cannot be the matrix that holds the factors";
    else if (C->type != A->type)
        fault = "the matrix must have the factors' type";
    else if (C->part)
        fault = "the matrix must be full, not a triangle";
    else if (side != SLUICE_LEFT && side != SLUICE_RIGHT)
        fault = "the side must be SLUICE_LEFT or SLUICE_RIGHT";
    if (fault)
        return sluice_flow_fail(factors->flow, SLUICE_EINVAL, "%s: %s", caller, fault);

    const int64_t length = side == SLUICE_LEFT ? C->rows : C->cols;
    if (length != A->rows)
        return sluice_flow_fail(factors->flow, SLUICE_EINVAL,
                                "%s: Q is of order %" PRId64 ", but the matrix has %" PRId64 " %s",
                                caller, A->rows, length, side == SLUICE_LEFT ? "rows" : "columns");
    return SLUICE_OK;
}

/* Whether C's tiles lie beside the reflectors' as those of a new operand would. */
static bool conforms(const struct qr *qr, const struct matrix *C)
{
    const struct matrix *V = qr_matrix(qr);
    return tiling_equal(C->rows, V->rows) && C->cols.size <= V->cols.size && !C->spec.owner &&
           C->spec.grid_rows == V->spec.grid_rows && C->spec.grid_cols == V->spec.grid_cols;
}

/* C, or its adjoint, becomes the product of itself, or of the identity. */
static sluice_status multiply(const struct qr *qr, enum qr_product product, sluice_op op,
                              sluice_data *C)
{
    sluice_flow *flow = qr->base.flow;
    const struct matrix *matrix = matrix_of(C);
    flow_reserve(flow, C, 1);
    sluice_data *work = C;
    if (op || !conforms(qr, matrix))
        work = qr_new_operand(qr, op ? matrix->spec.rows : matrix->spec.cols);
    if (!work)
        return SLUICE_ENOMEM;

    if (product == Q_TIMES_IDENTITY)
        block_set(flow, SLUICE_FULL, 1, 0, sluice_whole(work));
    else if (work != C)
        sluice_copy(flow, SLUICE_FULL, sluice_with_op(op, sluice_whole(C)), sluice_whole(work));
    qr_multiply(qr, product, work);
    if (work != C) {
        sluice_copy(flow, SLUICE_FULL, sluice_with_op(op, sluice_whole(work)), sluice_whole(C));
        sluice_data_destroy(work);
    }
    return SLUICE_OK;
}

sluice_status sluice_qr_apply(sluice_factors *factors, sluice_side side, sluice_op op,
                              sluice_data *C)
{
    if (check_result("sluice_qr_apply", factors, side, C))
        return SLUICE_EINVAL;
    if ((unsigned)op > SLUICE_ADJOINT ||
        (op == SLUICE_TRANSPOSE && type_is_complex(sluice_matrix_describe(C)->type)))
        return sluice_flow_fail(factors->flow, SLUICE_EINVAL,
                                "sluice_qr_apply: the op must be SLUICE_AS_IS or SLUICE_ADJOINT, "
                                "or SLUICE_TRANSPOSE for a real type");

    /* C Q is the adjoint of Q^H C^H. */
    const bool is_right = side == SLUICE_RIGHT;
    return multiply(CONTAINER_OF(factors, struct qr, base),
                    (op == SLUICE_AS_IS) == is_right ? Q_ADJOINT_TIMES : Q_TIMES,
                    is_right ? SLUICE_ADJOINT : SLUICE_AS_IS, C);
}

sluice_status sluice_qr_form(sluice_factors *factors, sluice_data *Q)
{
    if (check_result("sluice_qr_form", factors, SLUICE_LEFT, Q))
        return SLUICE_EINVAL;
    const sluice_matrix_spec *spec = sluice_matrix_describe(Q);
    if (spec->cols > spec->rows)
        return sluice_flow_fail(factors->flow, SLUICE_EINVAL,
                                "sluice_qr_form: Q has %" PRId64 " columns, not %" PRId64,
                                spec->rows, spec->cols);
    return multiply(CONTAINER_OF(factors, struct qr, base), Q_TIMES_IDENTITY, SLUICE_AS_IS, Q);
}

static sluice_status flatten_tree(struct qr *qr)
{
    sluice_data *V = qr->levels[0].V;
    sluice_data *Q = qr_new_operand(qr, qr_matrix(qr)->spec.cols);
    const bool is_flat =
        Q && !multiply(qr, Q_TIMES_IDENTITY, SLUICE_AS_IS, Q) && qr_reconstruct(qr, Q);
    sluice_data_destroy(Q);
    if (is_flat && V != qr->base.A)
        sluice_copy(qr->base.flow, SLUICE_FULL, sluice_whole(V), sluice_whole(qr->base.A));
    return is_flat ? SLUICE_OK : SLUICE_ENOMEM;
}

sluice_status sluice_qr_reflectors(sluice_factors *factors, void *tau)
{
    if (check_factors("sluice_qr_reflectors", factors))
        return SLUICE_EINVAL;
    struct qr *qr = CONTAINER_OF(factors, struct qr, base);
    const struct matrix *V = qr_matrix(qr);
    const int64_t count = min64(V->spec.rows, V->spec.cols);
    if (!count)
        return SLUICE_OK;
    /* Ranks may differ in this, so they agree on it before A changes. */
    sluice_status status = flow_agree(
        factors->flow,
        tau ? SLUICE_OK : sluice_fail(SLUICE_EINVAL, "sluice_qr_reflectors: tau is NULL"));
    if (!status && qr->tree_height) {
        status = flatten_tree(qr);
        data_seal(factors->pivot_summary);
    }
    if (status)
        return status;

    sluice_data *scales = qr_matrix_like(V, (struct tiling){1, 1}, (struct tiling){count, count});
    if (!scales)
        return SLUICE_ENOMEM;
    qr_panels_scales(qr, scales);
    status = sluice_read(factors->flow, scales, 0, 0, tau,
                         (size_t)count * sluice_type_size(V->spec.type));
    sluice_data_destroy(scales);
    return status;
}
