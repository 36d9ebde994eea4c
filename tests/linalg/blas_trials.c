#include "linalg/blas_trials.h"

#include "base/number.h"
#include "linalg/update.h"
#include "support/dense.h"
#include "support/test.h"

#include <math.h>

enum { MOST_RESIDUAL = 16, MOST_MATRICES = 3 };

/* One random problem, as one rank sees it. */
struct trial {
    sluice_flow *flow;
    uint64_t seed, random;
    sluice_type type;
    bool is_aligned, is_one_matrix;
    int count;
    struct held {
        struct dense before;
        struct dense_matrix matrix;
    } matrices[MOST_MATRICES];
};

static int below(struct trial *trial, int bound)
{
    return random_below(&trial->random, bound);
}

/* Now and then none, or a few. */
static int64_t random_side(struct trial *trial, int most)
{
    const int kind = below(trial, 24);
    return kind ? 1 + below(trial, kind < 6 ? 3 : most) : 0;
}

static sluice_scalar random_scalar(struct trial *trial, int one_in_so_many_is_zero)
{
    if (!below(trial, one_in_so_many_is_zero))
        return sluice_real(0);
    if (!below(trial, 3))
        return sluice_real(1);
    return (sluice_scalar){-0.75, dense_is_complex(trial->type) ? 0.5 : 0};
}

static double complex value_of(sluice_scalar scalar)
{
    return scalar.re + scalar.im * I;
}

static bool is_inside(sluice_part part, int64_t row, int64_t col)
{
    return !part || (part == SLUICE_LOWER ? row >= col : row <= col);
}

static struct dense random_dense(struct trial *trial, int64_t rows, int64_t cols)
{
    return dense_random(trial->type, rows, cols, &trial->random);
}

/* NaN marks what must not be read. */
static void spoil(struct dense A, sluice_part part, bool inside)
{
    for (int64_t col = 0; col < A.cols; col++)
        for (int64_t row = 0; row < A.rows; row++)
            if (is_inside(part, row, col) == inside)
                *dense_at(A, row, col) = NAN;
}

static void paste(struct dense into, sluice_block place, struct dense A)
{
    for (int64_t col = 0; col < A.cols; col++)
        for (int64_t row = 0; row < A.rows; row++)
            *dense_at(into, place.row + row, place.col + col) = *dense_at(A, row, col);
}

static sluice_data *upload(struct trial *trial, struct dense whole, sluice_matrix_spec spec)
{
    if (trial->is_aligned)
        spec.tile_rows = spec.tile_cols = 8;
    struct held *held = &trial->matrices[trial->count++];
    *held = (struct held){whole, dense_to_flow_randomly(trial->flow, whole, spec, &trial->random)};
    return held->matrix.data;
}

/* What a block holds as it is stored, and which part of that the call touches. */
struct content {
    struct dense values;
    sluice_part part;
    sluice_type type; /* 0 for the trial's */
};

static sluice_block place_alone(struct trial *trial, struct content content)
{
    const struct dense A = content.values;
    const int margin = trial->is_aligned || !below(trial, 4) ? 1 : 12;
    sluice_matrix_spec spec = {.type = content.type ? content.type : trial->type};
    sluice_block block = sluice_block_at(NULL, 0, 0, A.rows, A.cols);
    block.row = below(trial, margin);
    block.col = A.cols > 3 ? below(trial, margin) : 0;
    if (content.part && A.rows == A.cols && below(trial, 2)) {
        spec.part = content.part;
        block.col = block.row;
    }
    const int64_t extra = A.cols > 3 ? below(trial, margin) : 0;
    const struct dense whole = dense_random(spec.type, block.row + A.rows + extra,
                                            block.col + A.cols + extra, &trial->random);
    paste(whole, block, A);
    block.matrix = upload(trial, whole, spec);
    return block;
}

/* Each block in a matrix of its own, or all side by side in one, where they share tiles. */
static void place(struct trial *trial, const struct content contents[], sluice_block blocks[],
                  int count)
{
    if (!trial->is_one_matrix) {
        for (int k = 0; k < count; k++)
            blocks[k] = place_alone(trial, contents[k]);
        return;
    }
    int64_t rows = 0;
    int64_t cols = 0;
    for (int k = 0; k < count; k++) {
        const struct dense A = contents[k].values;
        blocks[k] = sluice_block_at(NULL, below(trial, 5), cols, A.rows, A.cols);
        rows = max64(rows, blocks[k].row + A.rows);
        cols += A.cols;
    }
    const struct dense whole = random_dense(trial, rows, cols);
    for (int k = 0; k < count; k++)
        paste(whole, blocks[k], contents[k].values);
    sluice_data *data = upload(trial, whole, (sluice_matrix_spec){.type = trial->type});
    for (int k = 0; k < count; k++)
        blocks[k].matrix = data;
}

/* The `part` of the output, with zeros around it. All else in its matrix must be as it was. */
static struct dense outcome(struct trial *trial, sluice_block output, sluice_part part)
{
    require(!sluice_wait(trial->flow), "seed %d: %s", (int)trial->seed, sluice_error_message());
    const struct dense before = trial->matrices[trial->count - 1].before;
    const struct dense after = dense_from_flow(trial->flow, output.matrix);
    const struct dense result = dense_zeros(output.rows, output.cols);
    const sluice_part stored = sluice_matrix_describe(output.matrix)->part;
    for (int64_t at = 0; at < after.rows * after.cols; at++) {
        const int64_t row = at % after.rows - output.row;
        const int64_t col = at / after.rows - output.col;
        const double complex was = before.values[at];
        const double complex is = after.values[at];
        if (row >= 0 && row < output.rows && col >= 0 && col < output.cols &&
            is_inside(part, row, col))
            *dense_at(result, row, col) = is;
        else if (is_inside(stored, at % after.rows, at / after.rows))
            require(is == was || (isnan(creal(is)) && isnan(creal(was))),
                    "seed %d: an element outside the output has changed", (int)trial->seed);
    }
    dense_free(after);
    return result;
}

static void require_close(const struct trial *trial, struct dense A, struct dense B, double scale)
{
    const double distance = dense_distance(A, B);
    require(distance <= MOST_RESIDUAL * dense_epsilon(trial->type) * scale,
            "seed %d: the error is %g on a scale of %g", (int)trial->seed, distance, scale);
}

/* The output must be alpha X + beta C in its `part`. Frees X and C. */
static void require_sum(struct trial *trial, sluice_block output, sluice_part part,
                        sluice_scalar alpha, struct dense X, sluice_scalar beta, struct dense C,
                        double scale)
{
    for (int64_t at = 0; at < X.rows * X.cols; at++) {
        const double complex sum = (value_of(alpha) == 0 ? 0 : value_of(alpha) * X.values[at]) +
                                   (value_of(beta) == 0 ? 0 : value_of(beta) * C.values[at]);
        X.values[at] = is_inside(part, at % X.rows, at / X.rows) ? sum : 0;
    }
    const struct dense result = outcome(trial, output, part);
    require_close(trial, result, X, scale + dense_norm(X));
    dense_free(result);
    dense_free(X);
    dense_free(C);
}

static struct dense random_input(struct trial *trial, sluice_op op, int64_t rows, int64_t cols)
{
    return random_dense(trial, op ? cols : rows, op ? rows : cols);
}

/* A product's shape: any, or one so deep that it is split along k. */
static void random_shape(struct trial *trial, int64_t sides[3])
{
    const bool is_deep = !below(trial, 5);
    for (int k = 0; k < 3; k++)
        sides[k] = random_side(trial, is_deep ? 14 : 45);
    if (is_deep)
        sides[2] += 520;
}

static void try_gemm(struct trial *trial)
{
    int64_t mnk[3];
    random_shape(trial, mnk);
    const sluice_op op_a = below(trial, 3);
    const sluice_op op_b = below(trial, 3);
    const sluice_scalar alpha = random_scalar(trial, 12);
    const sluice_scalar beta = random_scalar(trial, 3);
    const struct dense A = random_input(trial, op_a, mnk[0], mnk[2]);
    const struct dense B = random_input(trial, op_b, mnk[2], mnk[1]);
    const struct dense C = random_dense(trial, mnk[0], mnk[1]);
    const double scale = dense_norm(A) * dense_norm(B);
    if (value_of(alpha) == 0)
        spoil(A, SLUICE_FULL, true);
    if (value_of(beta) == 0)
        spoil(C, SLUICE_FULL, true);

    sluice_block blocks[3];
    place(trial, (struct content[]){{.values = A}, {.values = B}, {.values = C}}, blocks, 3);
    assert_ok(sluice_gemm(trial->flow, alpha, sluice_with_op(op_a, blocks[0]),
                          sluice_with_op(op_b, blocks[1]), beta, blocks[2]));
    require_sum(trial, blocks[2], SLUICE_FULL, alpha, dense_product(op_a, A, op_b, B), beta, C,
                scale);
    dense_free(A);
    dense_free(B);
}

static void try_rank_update(struct trial *trial)
{
    int64_t mnk[3];
    random_shape(trial, mnk);
    const sluice_op mirror = SLUICE_TRANSPOSE + below(trial, 2);
    const sluice_op op = below(trial, 2) ? mirror : SLUICE_AS_IS;
    const sluice_part part = SLUICE_LOWER + below(trial, 2);
    sluice_scalar alpha = random_scalar(trial, 12);
    sluice_scalar beta = random_scalar(trial, 3);
    const struct dense A = random_input(trial, op, mnk[0], mnk[2]);
    const struct dense C = random_dense(trial, mnk[0], mnk[0]);
    for (int64_t k = 0; mirror == SLUICE_ADJOINT && k < C.rows; k++)
        *dense_at(C, k, k) = creal(*dense_at(C, k, k));
    if (value_of(beta) == 0)
        spoil(C, part, true);

    sluice_block blocks[2];
    place(trial, (struct content[]){{.values = A}, {.values = C, .part = part}}, blocks, 2);
    blocks[0].op = op;
    if (mirror == SLUICE_ADJOINT) {
        alpha.im = beta.im = 0;
        assert_ok(sluice_herk(trial->flow, part, alpha.re, blocks[0], beta.re, blocks[1]));
    } else {
        assert_ok(sluice_syrk(trial->flow, part, alpha, blocks[0], beta, blocks[1]));
    }
    require_sum(trial, blocks[1], part, alpha, dense_product(op, A, op ? SLUICE_AS_IS : mirror, A),
                beta, C, dense_norm(A) * dense_norm(A));
    dense_free(A);
}

static void try_hemm(struct trial *trial)
{
    const int64_t m = random_side(trial, 50);
    const int64_t n = random_side(trial, below(trial, 2) ? 30 : 1);
    const sluice_part part = SLUICE_LOWER + below(trial, 2);
    const sluice_scalar alpha = random_scalar(trial, 12);
    const sluice_scalar beta = random_scalar(trial, 3);
    const struct dense A = random_dense(trial, m, m);
    const struct dense B = random_dense(trial, m, n);
    const struct dense C = random_dense(trial, m, n);
    for (int64_t j = 0; j < m; j++)
        for (int64_t i = j; i < m; i++)
            *dense_at(A, i, j) = i == j ? creal(*dense_at(A, j, j)) : conj(*dense_at(A, j, i));
    const struct dense product = dense_product(SLUICE_AS_IS, A, SLUICE_AS_IS, B);
    const double scale = dense_norm(A) * dense_norm(B);
    spoil(A, part, false);
    if (value_of(beta) == 0)
        spoil(C, SLUICE_FULL, true);

    sluice_block blocks[3];
    place(trial, (struct content[]){{.values = A, .part = part}, {.values = B}, {.values = C}},
          blocks, 3);
    block_hemm(trial->flow, part, value_of(alpha), blocks[0], blocks[1], value_of(beta), blocks[2]);
    require_sum(trial, blocks[2], SLUICE_FULL, alpha, product, beta, C, scale);
    dense_free(A);
    dense_free(B);
}

/* Well conditioned, and exact in single precision. */
static struct dense random_triangle(struct trial *trial, int64_t n, sluice_part part,
                                    sluice_diagonal diagonal)
{
    const struct dense T = random_dense(trial, n, n);
    for (int64_t j = 0; j < n; j++) {
        for (int64_t i = 0; i < n; i++)
            *dense_at(T, i, j) *= is_inside(part, i, j) / 8.0;
        *dense_at(T, j, j) =
            diagonal == SLUICE_UNIT ? 1 : value_of(random_scalar(trial, INT32_MAX));
    }
    return T;
}

static void try_trsm(struct trial *trial)
{
    const int64_t n = random_side(trial, 50);
    const int64_t count = random_side(trial, below(trial, 2) ? 40 : 1);
    const sluice_side side = below(trial, 2);
    const sluice_op op = below(trial, 3);
    const sluice_part part = SLUICE_LOWER + below(trial, 2);
    const sluice_diagonal diagonal = below(trial, 2);
    const sluice_scalar alpha = random_scalar(trial, 12);
    const struct dense T = random_triangle(trial, n, part, diagonal);
    const struct dense B = random_input(trial, (sluice_op)side, n, count);
    const struct dense stored = dense_copy(SLUICE_AS_IS, T);
    spoil(stored, part, false);
    for (int64_t k = 0; diagonal == SLUICE_UNIT && k < n; k++)
        *dense_at(stored, k, k) = NAN;

    sluice_block blocks[2];
    place(trial, (struct content[]){{.values = stored, .part = part}, {.values = B}}, blocks, 2);
    assert_ok(sluice_trsm(trial->flow, side, part, diagonal, alpha, sluice_with_op(op, blocks[0]),
                          blocks[1]));
    const struct dense X = outcome(trial, blocks[1], SLUICE_FULL);
    const struct dense again = side == SLUICE_LEFT ? dense_product(op, T, SLUICE_AS_IS, X)
                                                   : dense_product(SLUICE_AS_IS, X, op, T);
    for (int64_t at = 0; at < n * count; at++)
        B.values[at] *= value_of(alpha);
    require_close(trial, again, B, dense_norm(T) * dense_norm(X));
    const struct dense all[] = {T, B, stored, X, again};
    for (int k = 0; k < COUNT_OF(all); k++)
        dense_free(all[k]);
}

static void try_copy_or_add(struct trial *trial)
{
    const int64_t m = random_side(trial, 50);
    const int64_t n = below(trial, 2) ? m : random_side(trial, 50);
    const sluice_op op = below(trial, 3);
    const sluice_part part = below(trial, 3);
    const bool is_copy = below(trial, 3);
    const sluice_scalar alpha = is_copy ? sluice_real(1) : random_scalar(trial, 6);
    const sluice_scalar beta = is_copy ? sluice_real(0) : random_scalar(trial, 3);
    const sluice_type other = SLUICE_F32 + below(trial, dense_is_complex(trial->type) ? 4 : 2);
    const sluice_type from = trial->is_one_matrix ? trial->type : other;
    const struct dense A = dense_random(from, op ? n : m, op ? m : n, &trial->random);
    const struct dense B = random_dense(trial, m, n);
    const sluice_part read = op && part ? SLUICE_LOWER + SLUICE_UPPER - part : part;
    if (value_of(beta) == 0)
        spoil(B, part, true);

    sluice_block blocks[2];
    place(trial, (struct content[]){{A, read, from}, {.values = B, .part = part}}, blocks, 2);
    blocks[0].op = op;
    if (is_copy)
        assert_ok(sluice_copy(trial->flow, part, blocks[0], blocks[1]));
    else
        block_add(trial->flow, part, value_of(alpha), blocks[0], value_of(beta), blocks[1]);
    require_sum(trial, blocks[1], part, alpha, dense_copy(op, A), beta, B, is_copy ? 0 : 1);
    dense_free(A);
}

static void try_set_or_conjugate(struct trial *trial)
{
    const int64_t m = random_side(trial, 40);
    const int64_t n = random_side(trial, 40);
    const bool is_set = below(trial, 3);
    const sluice_part part = is_set ? below(trial, 3) : SLUICE_FULL;
    const sluice_scalar alpha = is_set ? random_scalar(trial, 3) : sluice_real(1);
    const sluice_scalar beta = is_set ? random_scalar(trial, 2) : sluice_real(0);
    const struct dense B = random_dense(trial, m, n);
    const struct dense X = dense_zeros(m, n);
    for (int64_t at = 0; at < m * n; at++)
        X.values[at] = is_set ? at % m == at / m : conj(B.values[at]);

    sluice_block block;
    place(trial, &(struct content){.values = B, .part = part}, &block, 1);
    if (is_set)
        block_set(trial->flow, part, value_of(alpha), value_of(beta), block);
    else
        block_conjugate(trial->flow, block);
    require_sum(trial, block, part, alpha, X, beta, B, 1);
}

const struct blas_trial blas_trials[BLAS_TRIAL_COUNT] = {{"copy or add", try_copy_or_add},
                                                         {"set or conjugate", try_set_or_conjugate},
                                                         {"gemm", try_gemm},
                                                         {"herk or syrk", try_rank_update},
                                                         {"hemm", try_hemm},
                                                         {"trsm", try_trsm}};

void blas_trial_run(sluice_flow *flow, const struct blas_trial *kind, uint64_t seed)
{
    struct trial trial = {.flow = flow, .seed = seed, .random = ~seed};
    trial.type = SLUICE_F32 + below(&trial, 4);
    trial.is_aligned = !below(&trial, 5);
    trial.is_one_matrix = !below(&trial, 5);
    kind->attempt(&trial);
    for (int k = 0; k < trial.count; k++) {
        assert_ok(dense_release(flow, trial.matrices[k].matrix));
        dense_free(trial.matrices[k].before);
    }
}
