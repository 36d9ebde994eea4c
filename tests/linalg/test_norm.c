/* sluice_norm() against LAPACK's zlange. */
#include "base/number.h"
#include "support/dense.h"
#include "support/test.h"

#include <math.h>

double zlange_(const char *kind, const int *m, const int *n, const void *a, const int *lda,
               double *work, size_t kind_length);

static double lapack_norm(sluice_norm_kind kind, struct dense A)
{
    const int m = (int)A.rows;
    const int n = (int)A.cols;
    const int ld = m ? m : 1;
    double *work = malloc((size_t)ld * sizeof *work);
    const double norm = zlange_(&"M1IF"[kind], &m, &n, A.values, &ld, work, 1);
    free(work);
    return norm;
}

/* What the block stands for. */
static struct dense meaning(struct dense whole, sluice_part part, sluice_block block)
{
    const struct dense A = dense_block(whole, block.row, block.col, block.rows, block.cols);
    for (int64_t j = 0; part && j < A.cols; j++) {
        *dense_at(A, j, j) = creal(*dense_at(A, j, j));
        for (int64_t i = 0; i < A.rows; i++)
            if (part == SLUICE_LOWER ? i < j : i > j)
                *dense_at(A, i, j) = conj(*dense_at(A, j, i));
    }
    const struct dense result = dense_copy(block.op, A);
    dense_free(A);
    return result;
}

static void check_all_kinds(sluice_flow *flow, struct dense whole, sluice_part part,
                            sluice_block block)
{
    const struct dense A = meaning(whole, part, block);
    for (sluice_norm_kind kind = 0; kind <= SLUICE_NORM_FROBENIUS; kind++) {
        double norm = -1;
        assert_ok(sluice_norm(flow, kind, part, block, &norm));
        const double expected = lapack_norm(kind, A);
        require(fabs(norm - expected) <= 1e-14 * expected, "kind %d: %.17g is not %.17g", kind,
                norm, expected);
    }
    dense_free(A);
}

static sluice_status random_block(sluice_flow *flow, void *seed)
{
    uint64_t random = *(uint64_t *)seed;
    sluice_matrix_spec spec = {.type = SLUICE_F32 + random_below(&random, 4)};
    const sluice_part part = random_below(&random, 3);
    spec.part = random_below(&random, 2) ? part : SLUICE_FULL;
    const int64_t rows = 1 + random_below(&random, 45);
    const int64_t cols = spec.part ? rows : 1 + random_below(&random, 45);
    const struct dense whole = dense_random(spec.type, rows, cols, &random);
    /* The squares of these overflow or underflow in the matrix's own precision. */
    const int exponent = (random_below(&random, 3) - 1) * (spec.type % 2 ? 90 : 900);
    for (int64_t at = 0; at < rows * cols; at++)
        whole.values[at] *= ldexp(1, exponent);
    const struct dense_matrix matrix = dense_to_flow_randomly(flow, whole, spec, &random);

    sluice_block block = {.matrix = matrix.data, .op = random_below(&random, 3)};
    block.row = random_below(&random, (int)rows / 3 + 1);
    block.col = spec.part ? block.row : random_below(&random, (int)cols / 3 + 1);
    block.rows = max64(rows - block.row - random_below(&random, 5), 0);
    block.cols = max64(cols - block.col - random_below(&random, 5), 0);
    if (part)
        block.rows = block.cols = min64(block.rows, block.cols);
    check_all_kinds(flow, whole, part, block);
    dense_free(whole);
    return dense_release(flow, matrix);
}

static void any_block_matches_lapack(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 150; seed++) {
        uint64_t random = ~seed;
        const struct sim_machine machine = dense_random_machine(&random, 6 * KIB);
        require(!sim_run(&machine, NULL, random_block, &seed, NULL), "seed %d: %s", (int)seed,
                sluice_error_message());
    }
}

/* Its columns are longer than what the kernel takes at a time. */
static sluice_status special_values(sluice_flow *flow, void *unused)
{
    (void)unused;
    uint64_t random = 1;
    for (sluice_type type = SLUICE_F32; type <= SLUICE_C128; type++) {
        const struct dense A = dense_random(type, 1500, 3, &random);
        const sluice_matrix_spec spec = {.type = type, .tile_rows = 1100, .tile_cols = 2};
        struct dense_matrix matrix = dense_to_flow(flow, A, spec, true);
        check_all_kinds(flow, A, SLUICE_FULL, sluice_whole(matrix.data));

        for (int has_nan = 0; has_nan < 2; has_nan++) {
            *dense_at(A, has_nan ? 600 : 1400, has_nan) = has_nan ? NAN : -INFINITY;
            assert_ok(dense_release(flow, matrix));
            matrix = dense_to_flow(flow, A, spec, true);
            for (sluice_norm_kind kind = 0; kind <= SLUICE_NORM_FROBENIUS; kind++) {
                double norm = 0;
                assert_ok(sluice_norm(flow, kind, SLUICE_FULL, sluice_whole(matrix.data), &norm));
                assert_true(has_nan ? isnan(norm) : norm == INFINITY);
            }
        }
        dense_free(A);
        assert_ok(dense_release(flow, matrix));
    }
    return SLUICE_OK;
}

static void nan_and_infinity_come_through(void **state)
{
    (void)state;
    const struct sim_machine machine = sim_machine_of(2, 1);
    assert_ok(sim_run(&machine, NULL, special_values, NULL, NULL));
}

static sluice_status frobenius_and_bytes(sluice_flow *flow, void *norm)
{
    uint64_t random = 5;
    const struct dense A = dense_random(SLUICE_F64, 200, 200, &random);
    const sluice_matrix_spec spec = {.type = SLUICE_F64, .tile_rows = 40};
    const struct dense_matrix matrix = dense_to_flow(flow, A, spec, false);
    assert_ok(
        sluice_norm(flow, SLUICE_NORM_FROBENIUS, SLUICE_FULL, sluice_whole(matrix.data), norm));
    assert_ok(dense_release(flow, matrix));
    dense_free(A);

    int64_t bytes = 0;
    assert_ok(sluice_flow_count(flow, SLUICE_BYTES_NETWORK, &bytes));
    assert_below(bytes, 40 * 40 * 8);
    return SLUICE_OK;
}

static void ranks_send_no_tile_and_change_no_bit(void **state)
{
    (void)state;
    double norms[2] = {0};
    for (int k = 0; k < 2; k++) {
        const struct sim_machine machine = sim_machine_of(1 + 5 * k, k);
        assert_ok(sim_run(&machine, NULL, frobenius_and_bytes, &norms[k], NULL));
    }
    assert_true(norms[0] > 0 && norms[0] == norms[1]);
}

static sluice_status bad_arguments(sluice_flow *flow, void *unused)
{
    (void)unused;
    const sluice_matrix_spec spec = {
        .type = SLUICE_F64, .part = SLUICE_LOWER, .rows = 9, .cols = 9};
    sluice_data *A = NULL;
    assert_ok(sluice_matrix_create(flow, &spec, &A));
    double norm = -1;
    const sluice_block all = sluice_whole(A);
    assert_fails(sluice_norm(flow, 4, SLUICE_LOWER, all, &norm), SLUICE_EINVAL, "the kind");
    assert_fails(sluice_norm(flow, 0, 3, all, &norm), SLUICE_EINVAL, "the part");
    assert_fails(sluice_norm(flow, 0, SLUICE_FULL, all, &norm), SLUICE_EINVAL, "triangle");
    assert_fails(sluice_norm(flow, 0, SLUICE_LOWER, sluice_block_at(A, 0, 0, 9, 3), &norm),
                 SLUICE_EINVAL, "square");
    assert_fails(sluice_norm(flow, 0, SLUICE_FULL, sluice_whole(NULL), &norm), SLUICE_EINVAL,
                 "no matrix");
    assert_true(norm == -1);
    return SLUICE_OK;
}

static void bad_arguments_are_named(void **state)
{
    (void)state;
    const struct sim_machine machine = sim_machine_of(2, 1);
    assert_ok(sim_run(&machine, NULL, bad_arguments, NULL, NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_block_matches_lapack),
        cmocka_unit_test(nan_and_infinity_come_through),
        cmocka_unit_test(ranks_send_no_tile_and_change_no_bit),
        cmocka_unit_test(bad_arguments_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
