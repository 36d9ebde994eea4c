/* LU and its solves against LAPACK, on simulated clusters with any budget. */
#include "base/number.h"
#include "kernels/cpu/blas.h"
#include "support/dense.h"
#include "support/test.h"

#include <math.h>
#include <sluice/factors.h>

enum { LARGEST = 200, LAPACK_LIMIT = 30 };

struct lu_case {
    uint64_t seed;
    sluice_matrix_spec spec; /* with no grid, the distribution and the storage are random */
    struct dense A;
    int64_t nrhs;

    /* What the last rank found. */
    struct dense factors;
    int64_t pivots[LARGEST];
    int64_t network, loaded;
};

static struct lu_case random_case(sluice_type type, int64_t rows, int64_t cols, int64_t tile,
                                  uint64_t seed)
{
    struct lu_case test = {.seed = seed,
                           .spec = {.type = type, .tile_rows = tile, .tile_cols = tile}};
    test.A = dense_random(type, rows, cols, &seed);
    return test;
}

static void free_case(struct lu_case *test)
{
    dense_free(test->A);
    dense_free(test->factors);
}

static void check_solve(sluice_flow *flow, const struct lu_case *test, sluice_factors *factors,
                        sluice_op op, uint64_t *random)
{
    const sluice_matrix_spec spec = {.type = test->spec.type,
                                     .tile_rows = op == SLUICE_ADJOINT ? 0 : test->spec.tile_rows};
    const struct dense B = dense_random(spec.type, test->A.rows, test->nrhs, random);
    const struct dense_matrix given = dense_to_flow_randomly(flow, B, spec, random);
    assert_ok(sluice_solve(factors, op, given.data, given.data));
    const struct dense X = dense_from_flow(flow, given.data);
    assert_ok(dense_release(flow, given));

    const struct dense product = dense_product(op, test->A, SLUICE_AS_IS, X);
    assert_below(dense_distance(product, B),
                 LAPACK_LIMIT * dense_epsilon(spec.type) * dense_norm(test->A) * dense_norm(X));
    dense_free(product);
    dense_free(X);
    dense_free(B);
}

static sluice_status factor_and_solve(sluice_flow *flow, void *context)
{
    struct lu_case *test = context;
    uint64_t random = test->seed;
    const struct dense_matrix A = test->spec.grid_rows
                                      ? dense_to_flow(flow, test->A, test->spec, false)
                                      : dense_to_flow_randomly(flow, test->A, test->spec, &random);
    sluice_factors *factors = NULL;
    assert_ok(sluice_factor(flow, SLUICE_LU, A.data, 0, &factors));
    assert_ok(sluice_wait(flow));
    sluice_flow_count(flow, SLUICE_BYTES_NETWORK, &test->network);
    sluice_flow_count(flow, SLUICE_BYTES_FROM_FILE, &test->loaded);

    int64_t pivots[LARGEST] = {0};
    assert_ok(sluice_lu_pivots(factors, pivots));
    const struct dense result = dense_from_flow(flow, A.data);
    if (sluice_flow_rank(flow) == sluice_flow_ranks(flow) - 1) {
        dense_free(test->factors);
        test->factors = result;
        memcpy(test->pivots, pivots, sizeof pivots);
    } else {
        dense_free(result);
    }
    for (sluice_op op = SLUICE_AS_IS; test->nrhs && op <= SLUICE_ADJOINT; op++)
        check_solve(flow, test, factors, op, &random);
    sluice_factors_destroy(factors);
    return dense_release(flow, A);
}

static struct dense exchanged(const struct lu_case *test)
{
    const struct dense PA = dense_copy(SLUICE_AS_IS, test->A);
    for (int64_t row = 0; row < min64(PA.rows, PA.cols); row++) {
        assert_in_range(test->pivots[row], row + 1, PA.rows);
        for (int64_t col = 0; col < PA.cols; col++) {
            const double complex held = *dense_at(PA, row, col);
            *dense_at(PA, row, col) = *dense_at(PA, test->pivots[row] - 1, col);
            *dense_at(PA, test->pivots[row] - 1, col) = held;
        }
    }
    return PA;
}

static void check_product(const struct lu_case *test)
{
    const struct dense F = test->factors;
    const int64_t order = min64(F.rows, F.cols);
    const struct dense L = dense_block(F, 0, 0, F.rows, order);
    const struct dense U = dense_block(F, 0, 0, order, F.cols);
    for (int64_t col = 0; col < order; col++)
        for (int64_t row = 0; row <= col; row++)
            *dense_at(L, row, col) = row == col, *dense_at(U, col, row) *= row == col;

    const struct dense PA = exchanged(test);
    const struct dense LU = dense_product(SLUICE_AS_IS, L, SLUICE_AS_IS, U);
    assert_below(dense_distance(PA, LU),
                 1e-300 + dense_epsilon(test->spec.type) * dense_norm(PA) * (double)(F.cols + 4));
    const struct dense all[] = {L, U, PA, LU};
    for (int i = 0; i < COUNT_OF(all); i++)
        dense_free(all[i]);
}

/* Returns LAPACK's info. In single precision, rounding may decide between two close pivots. */
static int check_against_lapack(const struct lu_case *test)
{
    const sluice_type type = test->spec.type;
    const int rows = (int)test->A.rows;
    const int cols = (int)test->A.cols;
    int pivots[LARGEST];
    int info = 0;
    void *array = dense_to_array(type, test->A);
    blas_for(type)->getrf(&rows, &cols, array, &(int){rows ? rows : 1}, pivots, &info);
    const struct dense expected = dense_from_array(type, array, rows, cols);
    if (type == SLUICE_F64 || type == SLUICE_C128) {
        for (int row = 0; row < rows && row < cols; row++)
            assert_int_equal(test->pivots[row], pivots[row]);
        assert_below(dense_distance(test->factors, expected),
                     1e-300 + 1e-10 * dense_norm(expected));
    }
    dense_free(expected);
    free(array);
    check_product(test);
    return info;
}

static void run(struct lu_case *test, const struct sim_machine *machine)
{
    require(!sim_run(machine, NULL, factor_and_solve, test, NULL), "seed %d: %s", (int)test->seed,
            sluice_error_message());
}

static void random_shapes_tiles_ranks_and_budgets(void **state)
{
    (void)state;
    const char *rounds = getenv("SLUICE_TEST_ROUNDS");
    for (int seed = 0; seed < 80 * (rounds ? strtol(rounds, NULL, 10) : 1); seed++) {
        uint64_t random = seed;
        const int64_t rows = random_below(&random, 80);
        const int64_t cols = seed % 3 ? rows : random_below(&random, 80);
        const int64_t tile = seed % 5 ? 3 + random_below(&random, 20) : 0;
        struct lu_case test = random_case(SLUICE_F32 + seed % 4, rows, cols, tile, seed);
        test.nrhs = rows == cols && rows ? 1 + random_below(&random, seed % 2 ? 2 : 40) : 0;
        const int64_t side = max64(tile, 16);
        const struct sim_machine machine = dense_random_machine(&random, 4 * side * side * 16);
        run(&test, &machine);
        check_against_lapack(&test);
        free_case(&test);
    }
}

static void panels_that_the_kernel_halves(void **state)
{
    (void)state;
    static const int64_t shapes[][3] = {
        {200, 70, 70}, {70, 200, 110}, {150, 150, 100}, {1, 90, 50}};
    for (int k = 0; k < 4 * COUNT_OF(shapes); k++) {
        const int64_t *shape = shapes[k / 4];
        struct lu_case test = random_case(SLUICE_F32 + k % 4, shape[0], shape[1], shape[2], k);
        struct sim_machine machine = sim_machine_of(1 + k % 3, k);
        machine.cores = 3;
        run(&test, &machine);
        check_against_lapack(&test);
        free_case(&test);
    }
}

static void a_zero_pivot_does_not_stop_it(void **state)
{
    (void)state;
    for (int64_t zero = 0; zero < 50; zero += 7) {
        struct lu_case test = random_case(SLUICE_F64, 50, 50, 8, zero);
        for (int64_t row = 0; row < 50; row++)
            *dense_at(test.A, row, zero) = 0;
        const struct sim_machine machine = sim_machine_of(4, zero);
        run(&test, &machine);
        assert_int_equal(check_against_lapack(&test), zero + 1);
        assert_true(*dense_at(test.factors, zero, zero) == 0);
        free_case(&test);
    }
}

static void nan_spreads_but_breaks_nothing(void **state)
{
    (void)state;
    struct lu_case test = random_case(SLUICE_F64, 60, 60, 20, 1);
    *dense_at(test.A, 30, 3) = NAN;
    const struct sim_machine machine = sim_machine_of(4, 1);
    run(&test, &machine);
    dense_free(exchanged(&test));
    assert_true(isnan(dense_norm(test.factors)));
    free_case(&test);
}

static void the_bits_do_not_depend_on_threads_ranks_or_budget(void **state)
{
    (void)state;
    struct lu_case test = random_case(SLUICE_F64, 150, 150, 12, 2);
    struct dense first = {0};
    for (int k = 0; k < 6; k++) {
        struct sim_machine machine = sim_machine_of(1 + k, k);
        machine.cores = 1 + k % 3;
        machine.host_bytes = k % 2 ? 64 * KIB : MIB;
        test.spec.grid_rows = k == 3 || k == 5 ? 2 : 1;
        run(&test, &machine);
        if (k == 0)
            first = dense_copy(SLUICE_AS_IS, test.factors);
        assert_true(dense_distance(first, test.factors) == 0);
    }
    dense_free(first);
    free_case(&test);
}

/* On one column of ranks, the rest is U going down, and each panel to its top and back. */
static void only_rows_that_move_are_sent(void **state)
{
    (void)state;
    enum { N = 192, RANKS = 4 };
    struct lu_case test = random_case(SLUICE_F64, N, N, 16, 3);
    test.spec.grid_rows = RANKS;
    const struct sim_machine machine = sim_machine_of(RANKS, 3);
    run(&test, &machine);
    const int64_t with_exchanges = test.network;
    for (int64_t at = 0; at < N; at++)
        *dense_at(test.A, at, at) += N;
    run(&test, &machine);

    /* Each pivot row and its partner cross once, unless they are on one rank. */
    const int64_t matrix_bytes = (int64_t)N * N * 8;
    assert_in_range(with_exchanges - test.network, matrix_bytes, 2 * matrix_bytes);
    assert_in_range(test.network, 1, (RANKS + 1) * matrix_bytes / 2);
    free_case(&test);
}

static void a_quarter_of_the_memory_costs_a_few_passes(void **state)
{
    (void)state;
    struct lu_case test = random_case(SLUICE_F64, 192, 192, 8, 4);
    test.spec.grid_rows = 1;
    struct sim_machine machine = sim_machine_of(1, 4);
    const int64_t matrix_bytes = (int64_t)192 * 192 * 8;
    machine.host_bytes = matrix_bytes / 4;
    run(&test, &machine);
    check_against_lapack(&test);
    assert_in_range(test.loaded, matrix_bytes, 3 * matrix_bytes);
    free_case(&test);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_shapes_tiles_ranks_and_budgets),
        cmocka_unit_test(panels_that_the_kernel_halves),
        cmocka_unit_test(a_zero_pivot_does_not_stop_it),
        cmocka_unit_test(nan_spreads_but_breaks_nothing),
        cmocka_unit_test(the_bits_do_not_depend_on_threads_ranks_or_budget),
        cmocka_unit_test(only_rows_that_move_are_sent),
        cmocka_unit_test(a_quarter_of_the_memory_costs_a_few_passes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
