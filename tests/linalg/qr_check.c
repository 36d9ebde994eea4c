#include "linalg/qr_check.h"

#include "linalg/qr.h"
#include "support/dense.h"
#include "support/test.h"

#include <math.h>

/* LAPACK's threshold for its scaled residuals. */
static const double THRESHOLD = 30;

typedef void ungqr_fn(const int *m, const int *n, const int *k, void *a, const int *lda,
                      const void *tau, void *work, const int *lwork, int *info);
typedef void gels_fn(const char *trans, const int *m, const int *n, const int *nrhs, void *a,
                     const int *lda, void *b, const int *ldb, void *work, const int *lwork,
                     int *info, size_t);
extern ungqr_fn zungqr_;
extern gels_fn zgels_;

static struct dense at_least_one(int64_t rows, int64_t cols)
{
    return dense_zeros(max64(rows, 1), max64(cols, 1));
}

/* The first `cols` columns of Q, from the reflectors in `factored`. */
static struct dense lapack_q(struct dense factored, struct dense tau, int64_t cols)
{
    const struct dense Q = dense_zeros(factored.rows, cols);
    const struct dense work = at_least_one(cols, 1);
    const int m = (int)Q.rows;
    const int n = (int)cols;
    const int k = (int)min64(tau.rows, cols);
    int info = 0;
    if (m && n) {
        memcpy(Q.values, factored.values, (size_t)m * (size_t)k * sizeof *Q.values);
        zungqr_(&m, &n, &k, Q.values, &m, tau.values, work.values, &n, &info);
    }
    assert_int_equal(info, 0);
    dense_free(work);
    return Q;
}

/* It spoils A. */
static struct dense lapack_solution(struct dense A, struct dense B)
{
    const struct dense X = at_least_one(max64(A.rows, A.cols), B.cols);
    const struct dense work = at_least_one(64, min64(A.rows, A.cols) + B.cols);
    for (int64_t col = 0; col < B.cols; col++)
        memcpy(dense_at(X, 0, col), dense_at(B, 0, col), (size_t)B.rows * sizeof *B.values);
    int info = 0;
    zgels_("N", &(int){(int)A.rows}, &(int){(int)A.cols}, &(int){(int)B.cols}, A.values,
           &(int){(int)max64(A.rows, 1)}, X.values, &(int){(int)X.rows}, work.values,
           &(int){(int)(work.rows * work.cols)}, &info, 1);
    assert_int_equal(info, 0);
    const struct dense solution = dense_block(X, 0, 0, A.cols, B.cols);
    dense_free(X);
    dense_free(work);
    return solution;
}

/* One rank's run of a case. */
struct run {
    sluice_flow *flow;
    const struct qr_case *test;
    uint64_t random;
    struct dense A;
    struct dense_matrix matrix;
    sluice_factors *factors;
};

static struct dense random_like(struct run *run, int64_t rows, int64_t cols)
{
    return dense_random(run->test->spec.type, rows, cols, &run->random);
}

static struct dense_matrix place(struct run *run, struct dense A)
{
    const struct qr_case *test = run->test;
    if (test->keeps_spec)
        return dense_to_flow(run->flow, A, test->spec, true);
    if (!run->factors)
        return dense_to_flow_randomly(run->flow, A, test->spec, &run->random);
    if (random_below(&run->random, 2))
        return dense_to_flow_randomly(run->flow, A, (sluice_matrix_spec){.type = test->spec.type},
                                      &run->random);
    const sluice_matrix_spec *like = sluice_matrix_describe(run->matrix.data);
    const bool is_beside = A.rows == like->rows;
    return dense_to_flow(run->flow, A,
                         (sluice_matrix_spec){.type = like->type,
                                              .tile_rows = is_beside ? like->tile_rows : 9,
                                              .tile_cols = clamp64(like->cols, 1, 7),
                                              .grid_rows = like->grid_rows,
                                              .grid_cols = like->grid_cols},
                         false);
}

static struct dense take(struct run *run, struct dense_matrix matrix)
{
    assert_ok(sluice_wait(run->flow));
    const struct dense values = dense_from_flow(run->flow, matrix.data);
    assert_ok(dense_release(run->flow, matrix));
    return values;
}

/* It frees `found`. */
static void assert_near(const struct run *run, struct dense found, struct dense wanted,
                        const char *what)
{
    const double unit = (double)max64(max64(run->A.rows, run->A.cols), 1) *
                        dense_epsilon(run->test->spec.type) * dense_norm(wanted);
    const double distance = dense_distance(found, wanted);
    require(distance <= THRESHOLD * unit, "%s: off by %g units for %d x %d, seed %llu", what,
            distance / unit, (int)run->A.rows, (int)run->A.cols,
            (unsigned long long)run->test->seed);
    dense_free(found);
}

static struct dense form_q(struct run *run, int64_t cols)
{
    const struct dense junk = random_like(run, run->A.rows, cols);
    const struct dense_matrix Q = place(run, junk);
    dense_free(junk);
    assert_ok(sluice_qr_form(run->factors, Q.data));
    return take(run, Q);
}

/* Q has orthonormal columns, and with the R that is now in the matrix it gives A. */
static void check_product(struct run *run, struct dense Q)
{
    const struct dense factored = dense_from_flow(run->flow, run->matrix.data);
    const struct dense R = dense_zeros(Q.cols, run->A.cols);
    const struct dense identity = dense_zeros(Q.cols, Q.cols);
    for (int64_t row = 0; row < Q.cols; row++) {
        *dense_at(identity, row, row) = 1;
        for (int64_t col = row; col < R.cols; col++)
            *dense_at(R, row, col) = *dense_at(factored, row, col);
    }
    assert_near(run, dense_product(SLUICE_AS_IS, Q, SLUICE_AS_IS, R), run->A, "Q R");
    assert_near(run, dense_product(SLUICE_ADJOINT, Q, SLUICE_AS_IS, Q), identity, "Q^H Q");
    dense_free(factored);
    dense_free(R);
    dense_free(identity);
}

/* Against a product with all of Q. */
static void check_apply(struct run *run, struct dense Q, sluice_side side, sluice_op op)
{
    const int64_t count = run->test->count;
    const bool is_left = side == SLUICE_LEFT;
    const struct dense C = random_like(run, is_left ? Q.rows : count, is_left ? count : Q.rows);
    const struct dense wanted =
        is_left ? dense_product(op, Q, SLUICE_AS_IS, C) : dense_product(SLUICE_AS_IS, C, op, Q);
    const struct dense_matrix matrix = place(run, C);
    assert_ok(sluice_qr_apply(run->factors, side, op, matrix.data));
    assert_near(run, take(run, matrix), wanted, "a product with Q");
    dense_free(C);
    dense_free(wanted);
}

static void check_q(struct run *run)
{
    const bool forms_all = run->A.rows <= 130;
    const struct dense Q = form_q(run, forms_all ? run->A.rows : min64(run->A.rows, run->A.cols));
    check_product(run, Q);
    for (int k = 0; k < 4 && forms_all; k++)
        check_apply(run, Q, k % 2 ? SLUICE_LEFT : SLUICE_RIGHT,
                    k / 2 ? SLUICE_ADJOINT : SLUICE_AS_IS);
    dense_free(Q);
}

/* LAPACK makes of the reflectors the Q that the factors stand for afterwards. */
static void check_reflectors(struct run *run)
{
    const int64_t order = min64(run->A.rows, run->A.cols);
    const struct dense scales = at_least_one(order, 1);
    assert_ok(sluice_qr_reflectors(run->factors, scales.values));
    const struct dense tau = dense_from_array(run->test->spec.type, scales.values, order, 1);
    const struct dense factored = dense_from_flow(run->flow, run->matrix.data);
    const struct dense Q = lapack_q(factored, tau, order);
    check_product(run, Q);
    assert_near(run, form_q(run, order), Q, "Q after its reflectors");
    dense_free(scales);
    dense_free(tau);
    dense_free(factored);
    dense_free(Q);
}

static struct dense solve(struct run *run, sluice_op op, struct dense B)
{
    const struct dense junk = random_like(run, op ? run->A.rows : run->A.cols, B.cols);
    const struct dense_matrix given = place(run, B);
    const struct dense_matrix X = place(run, junk);
    assert_ok(sluice_solve(run->factors, op, given.data, X.data));
    const struct dense after = take(run, given);
    assert_true(dense_distance(after, B) == 0);
    dense_free(after);
    dense_free(junk);
    return take(run, X);
}

static void check_solves(struct run *run)
{
    for (sluice_op op = SLUICE_AS_IS; op <= SLUICE_ADJOINT; op++) {
        const struct dense system = dense_copy(op, run->A);
        const struct dense B = random_like(run, system.rows, run->test->count);
        const struct dense wanted = lapack_solution(system, B);
        assert_near(run, solve(run, op, B), wanted, "a solution");
        dense_free(system);
        dense_free(B);
        dense_free(wanted);
    }
}

/* A heavy diagonal keeps a square matrix well conditioned, so that solutions can be compared. */
static struct run start(sluice_flow *flow, const struct qr_case *test)
{
    struct run run = {.flow = flow, .test = test, .random = test->seed};
    run.A = random_like(&run, test->rows, test->cols);
    for (int64_t k = 0; k < min64(test->rows, test->cols); k++)
        *dense_at(run.A, k, k) =
            (k % 2 ? -2 : 2) * ceil(sqrt((double)max64(test->rows, test->cols)));
    for (int64_t row = 0; row < test->rows && test->zero_col; row++)
        *dense_at(run.A, row, test->zero_col - 1) = 0;
    run.matrix = place(&run, run.A);
    return run;
}

static sluice_status finish(struct run *run)
{
    sluice_factors_destroy(run->factors);
    run->factors = NULL;
    dense_free(run->A);
    return dense_release(run->flow, run->matrix);
}

static bool is_tree(const struct run *run)
{
    return CONTAINER_OF(run->factors, struct qr, base)->tree_height > 0;
}

sluice_status check_qr(sluice_flow *flow, void *context)
{
    struct qr_case *test = context;
    struct run run = start(flow, test);
    assert_ok(sluice_factor(flow, SLUICE_QR, run.matrix.data, 0, &run.factors));
    test->is_tree = is_tree(&run);
    for (int round = 0; round < 1 + test->is_tree; round++) {
        check_q(&run);
        if (test->rows >= test->cols && !test->zero_col)
            check_solves(&run);
        check_reflectors(&run);
    }
    return finish(&run);
}

sluice_status check_lq(sluice_flow *flow, void *context)
{
    struct qr_case *test = context;
    struct run run = start(flow, test);
    assert_ok(sluice_factor(flow, SLUICE_LQ, run.matrix.data, 0, &run.factors));
    test->is_tree = is_tree(&run);
    check_solves(&run);
    assert_near(&run, dense_from_flow(flow, run.matrix.data), run.A, "A after LQ");
    return finish(&run);
}

sluice_status check_least_squares(sluice_flow *flow, void *context)
{
    struct run run = start(flow, context);
    assert_ok(sluice_factor(flow, SLUICE_QR, run.matrix.data, 0, &run.factors));
    const struct dense system = dense_copy(SLUICE_AS_IS, run.A);
    const struct dense B = random_like(&run, system.rows, run.test->count);
    const struct dense wanted = lapack_solution(system, B);
    const struct dense X = solve(&run, SLUICE_AS_IS, B);
    assert_below(dense_distance(X, wanted), 1e-12 * dense_norm(wanted));
    dense_free(system);
    dense_free(B);
    dense_free(wanted);
    dense_free(X);
    return finish(&run);
}

/* A = U D V^H, and B = A X. */
sluice_status check_ill_conditioned(sluice_flow *flow, void *context)
{
    struct qr_case *test = context;
    struct run run = start(flow, test);
    assert_ok(sluice_factor(flow, SLUICE_QR, run.matrix.data, 0, &run.factors));
    const struct dense U = form_q(&run, test->cols);
    const struct dense V = random_like(&run, test->cols, test->cols);
    for (int64_t row = 0; row < V.rows; row++)
        for (int64_t col = 0; col < V.cols; col++) /* the sine transform, which is orthogonal */
            *dense_at(V, row, col) =
                pow(1e-10, (double)row / (double)(V.rows - 1)) *
                sin(acos(-1) * (double)((row + 1) * (col + 1)) / (double)(V.rows + 1));
    assert_ok(finish(&run));

    run.A = dense_product(SLUICE_AS_IS, U, SLUICE_AS_IS, V);
    run.matrix = place(&run, run.A);
    assert_ok(sluice_factor(flow, SLUICE_QR, run.matrix.data, 0, &run.factors));
    test->is_tree = is_tree(&run);
    const struct dense exact = random_like(&run, test->cols, 8);
    const struct dense B = dense_product(SLUICE_AS_IS, run.A, SLUICE_AS_IS, exact);
    const struct dense ours = solve(&run, SLUICE_AS_IS, B);
    const struct dense theirs = lapack_solution(run.A, B);
    assert_below(dense_distance(ours, exact), 5 * dense_distance(theirs, exact));
    assert_below(dense_distance(ours, exact), 1e-5 * dense_norm(exact));
    const struct dense all[] = {U, V, exact, B, ours, theirs};
    for (int k = 0; k < COUNT_OF(all); k++)
        dense_free(all[k]);
    return finish(&run);
}

#define assert_refused(call, part)                                                                 \
    do {                                                                                           \
        assert_fails(call, SLUICE_EINVAL, part);                                                   \
        assert_fails(sluice_wait(flow), SLUICE_EINVAL, part);                                      \
    } while (0)

static sluice_data *new_matrix(sluice_flow *flow, sluice_type type, int64_t rows, int64_t cols)
{
    sluice_data *data = NULL;
    assert_ok(sluice_matrix_create(
        flow, &(sluice_matrix_spec){.type = type, .rows = rows, .cols = cols}, &data));
    return data;
}

sluice_status check_refusals(sluice_flow *flow, void *context)
{
    struct run run = start(flow, context);
    sluice_data *A = run.matrix.data;
    sluice_data *wide = new_matrix(flow, SLUICE_C64, 40, 41);
    sluice_factors *lq = NULL;
    assert_ok(sluice_factor(flow, SLUICE_LQ, wide, 0, &lq));
    assert_ok(sluice_factor(flow, SLUICE_QR, A, 0, &run.factors));
    sluice_factors *qr = run.factors;

    assert_fails(sluice_qr_form(NULL, wide), SLUICE_EINVAL, "NULL");
    assert_refused(sluice_qr_apply(lq, SLUICE_LEFT, SLUICE_AS_IS, wide), "not those of SLUICE_QR");
    assert_refused(sluice_qr_apply(qr, SLUICE_LEFT, SLUICE_AS_IS, A), "holds the factors");
    assert_refused(sluice_qr_apply(qr, SLUICE_LEFT, SLUICE_AS_IS, NULL), "no matrix");
    assert_refused(sluice_qr_apply(qr, SLUICE_RIGHT, SLUICE_AS_IS, wide), "has 41 columns");
    assert_refused(sluice_qr_apply(qr, SLUICE_LEFT, SLUICE_TRANSPOSE, wide), "real type");
    assert_refused(sluice_qr_form(qr, wide), "40 columns, not 41");
    assert_refused(sluice_qr_form(qr, new_matrix(flow, SLUICE_F32, 40, 2)), "type");
    float complex tau[2];
    assert_fails(sluice_qr_reflectors(qr, sluice_flow_rank(flow) ? NULL : tau), SLUICE_EINVAL,
                 "tau is NULL");
    check_q(&run);
    sluice_factors_destroy(lq);
    return finish(&run);
}
