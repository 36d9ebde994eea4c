/*
 * Inverses. That of a triangle is a triangle, so it is found in strips that leave out the zeros.
 * Cholesky then takes 2/3 n^3 operations and LU 4/3 n^3, as in LAPACK, and not a solve's 2 n^3.
 */
#include "linalg/factors.h"
#include "linalg/update.h"

/* With s strips, a triangle's work is 3 / (2 s) more than the least. */
enum { STRIPS = 16 };

static int64_t strip_size(const sluice_factors *factors)
{
    const struct matrix *triangle = matrix_of(factors->triangle);
    return divide_up(triangle->data.rows, STRIPS) * triangle->rows.size;
}

/* A^-1 = W^H W, where W L = I. Each strip of W's rows adds its share to the triangle X. */
static void invert_cholesky(sluice_factors *factors, sluice_data *X)
{
    sluice_flow *flow = factors->flow;
    const sluice_matrix_spec *a = sluice_matrix_describe(factors->A);
    const sluice_part part = cholesky_part(factors->A);
    const sluice_op to_lower = part == SLUICE_UPPER ? SLUICE_ADJOINT : SLUICE_AS_IS;
    const int64_t size = strip_size(factors);
    sluice_data *W = factors_workspace(factors, a->type, a->cols);

    for (int64_t top = round_down(a->rows - 1, size); W && top >= 0; top -= size) {
        const int64_t end = min64(top + size, a->rows);
        const sluice_block strip = sluice_block_at(W, top, 0, end - top, end);
        block_set(flow, SLUICE_FULL, 1, 1, sluice_block_at(W, top, top, end - top, end - top));
        sluice_trsm(flow, SLUICE_RIGHT, part, SLUICE_NON_UNIT, sluice_real(1),
                    sluice_with_op(to_lower, sluice_block_at(factors->A, 0, 0, end, end)), strip);
        sluice_herk(flow, X->part, 1, sluice_with_op(SLUICE_ADJOINT, strip), end < a->rows,
                    sluice_block_at(X, 0, 0, end, end));
        sluice_discard(flow, sluice_all(W));
    }
    sluice_data_destroy(W);
}

static void invert_cholesky_in_full(sluice_factors *factors, sluice_data *X)
{
    const sluice_matrix_spec *a = sluice_matrix_describe(factors->A);
    const sluice_matrix_spec spec = {.type = a->type,
                                     .part = SLUICE_LOWER,
                                     .rows = a->rows,
                                     .cols = a->cols,
                                     .tile_rows = a->tile_rows,
                                     .grid_rows = a->grid_rows,
                                     .grid_cols = a->grid_cols,
                                     .prefer_cores = a->prefer_cores};
    sluice_data *half = NULL;
    if (sluice_matrix_create(factors->flow, &spec, &half))
        return;
    invert_cholesky(factors, half);
    sluice_copy(factors->flow, SLUICE_UPPER, sluice_with_op(SLUICE_ADJOINT, sluice_whole(half)),
                sluice_whole(X));
    sluice_copy(factors->flow, SLUICE_LOWER, sluice_whole(half), sluice_whole(X));
    sluice_data_destroy(half);
}

/* A^-H = P^T L^-H U^-H, in which the pivots exchange rows and not columns. */
static void invert_lu(sluice_factors *factors, sluice_data *X)
{
    sluice_flow *flow = factors->flow;
    const sluice_matrix_spec *a = sluice_matrix_describe(factors->A);
    const int64_t size = strip_size(factors);
    sluice_data *W = factors_workspace(factors, a->type, a->cols);
    if (!W)
        return;

    block_set(flow, SLUICE_FULL, 1, 1, sluice_whole(W));
    for (int64_t left = 0; left < a->cols; left += size) {
        const int64_t rest = a->cols - left;
        const sluice_block U = sluice_block_at(factors->triangle, left, left, rest, rest);
        sluice_trsm(flow, SLUICE_LEFT, SLUICE_UPPER, SLUICE_NON_UNIT, sluice_real(1),
                    sluice_with_op(SLUICE_ADJOINT, U),
                    sluice_block_at(W, left, left, rest, min64(size, rest)));
    }
    sluice_trsm(flow, SLUICE_LEFT, SLUICE_LOWER, SLUICE_UNIT, sluice_real(1),
                sluice_with_op(SLUICE_ADJOINT, factors_triangle(factors)), sluice_whole(W));
    lu_undo_pivots(factors, W);
    sluice_copy(flow, X->part, sluice_with_op(SLUICE_ADJOINT, sluice_whole(W)), sluice_whole(X));
    sluice_data_destroy(W);
}

static void solve_for_identity(sluice_factors *factors, sluice_data *X)
{
    const sluice_matrix_spec *x = sluice_matrix_describe(X);
    sluice_data *full = x->part ? factors_workspace(factors, x->type, x->cols) : X;
    if (!full)
        return;
    block_set(factors->flow, SLUICE_FULL, 1, 0, sluice_whole(full));
    factors_solve(factors, SLUICE_AS_IS, full, full);
    if (full != X) {
        sluice_copy(factors->flow, x->part, sluice_whole(full), sluice_whole(X));
        sluice_data_destroy(full);
    }
}

sluice_status sluice_invert(sluice_factors *factors, sluice_data *X)
{
    static const char caller[] = "sluice_invert";
    if (factors_check_square(caller, factors))
        return SLUICE_EINVAL;
    const int64_t order = factors_triangle(factors).rows;
    if (factors_check_operand(caller, factors, "X", X, order, order))
        return SLUICE_EINVAL;
    if (!order)
        return SLUICE_OK;

    sluice_factors *proper = factors_proper(factors);
    if (factors_are_orthogonal(factors) || sluice_factors_refinements(factors) >= 0) {
        solve_for_identity(factors, X);
    } else if (factors->method == SLUICE_LU) {
        factors_guard(proper);
        invert_lu(proper, X);
    } else {
        factors_guard(proper);
        (X->part ? invert_cholesky : invert_cholesky_in_full)(proper, X);
    }
    return SLUICE_OK;
}
