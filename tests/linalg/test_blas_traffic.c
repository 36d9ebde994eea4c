/* What products and solves send, load and hold, and how well they spread over cores. */
#include "base/number.h"
#include "linalg/update.h"
#include "support/dense.h"
#include "support/test.h"

#include <math.h>

enum routine { GEMM, HERK, HEMM, TRSM };

/* C is m x n. Inputs hold ones, but for a triangle, which is the identity. */
struct job {
    enum routine routine;
    int64_t m, n, k, tile;
    /* The outcome, in elements and summed over the ranks. */
    double sent, loaded, peak, seconds;
    int64_t filled[3]; /* of A, B and C */
};

static sluice_status fill(void *filled, const sluice_tile *tile, bool is_identity)
{
    *(int64_t *)filled += tile->rows * tile->cols;
    for (int64_t col = 0; col < tile->cols; col++)
        for (int64_t row = 0; row < tile->rows; row++)
            ((double *)tile->data)[row + col * tile->ld] =
                !is_identity || tile->first_row + row == tile->first_col + col;
    return SLUICE_OK;
}

static sluice_status fill_ones(void *filled, const sluice_tile *tile)
{
    return fill(filled, tile, false);
}

static sluice_status fill_identity(void *filled, const sluice_tile *tile)
{
    return fill(filled, tile, true);
}

static sluice_block create(sluice_flow *flow, struct job *job, int operand, int64_t rows,
                           int64_t cols)
{
    const bool is_triangle = operand == 0 && job->routine >= HEMM;
    const sluice_matrix_spec spec = {.type = SLUICE_F64,
                                     .part = is_triangle ? SLUICE_LOWER : SLUICE_FULL,
                                     .rows = rows,
                                     .cols = cols,
                                     .tile_rows = job->tile,
                                     .tile_cols = job->tile,
                                     .fill = is_triangle ? fill_identity : fill_ones,
                                     .fill_context = &job->filled[operand]};
    sluice_data *matrix = NULL;
    assert_ok(sluice_matrix_create(flow, &spec, &matrix));
    return sluice_whole(matrix);
}

static double elements(sluice_flow *flow, sluice_counter counter)
{
    int64_t bytes = 0;
    assert_ok(sluice_flow_count(flow, counter, &bytes));
    return (double)bytes / sizeof(double);
}

static sluice_status run_job(sluice_flow *flow, void *context)
{
    struct job *job = context;
    const sluice_block A = create(flow, job, 0, job->m, job->k);
    const sluice_block B = create(flow, job, 1, job->k, job->n);
    const sluice_block C = create(flow, job, 2, job->m, job->n);
    const sluice_scalar one = sluice_real(1);
    if (job->routine == GEMM)
        sluice_gemm(flow, one, A, B, sluice_real(0), C);
    else if (job->routine == HERK)
        sluice_herk(flow, SLUICE_LOWER, 1, A, 0, C);
    else if (job->routine == HEMM)
        block_hemm(flow, SLUICE_LOWER, 1, A, B, 0, C);
    else
        sluice_trsm(flow, SLUICE_LEFT, SLUICE_LOWER, SLUICE_NON_UNIT, one, A, C);
    assert_ok(sluice_wait(flow));

    job->loaded = (double)(job->filled[0] + job->filled[1] + job->filled[2]);
    job->loaded += elements(flow, SLUICE_BYTES_FROM_FILE);
    job->peak = elements(flow, SLUICE_PEAK_HOST_BYTES);
    const double sent = elements(flow, SLUICE_BYTES_NETWORK);
    if (sluice_flow_rank(flow) == 0)
        job->sent = sent;

    const sluice_matrix_spec *spec = sluice_matrix_describe(C.matrix);
    const int64_t count = min64(spec->tile_rows, job->m) * min64(spec->tile_cols, job->n);
    double *corner = test_calloc((size_t)count, sizeof *corner);
    assert_ok(sluice_read(flow, C.matrix, sluice_all(C.matrix).end_i - 1, 0, corner,
                          (size_t)count * sizeof *corner));
    assert_true(corner[0] == (job->routine >= HEMM ? 1 : (double)job->k));
    test_free(corner);
    return SLUICE_OK;
}

static struct job run_on(struct sim_machine machine, struct job job)
{
    assert_ok(sim_run(&machine, NULL, run_job, &job, &job.seconds));
    return job;
}

static struct job job_of(enum routine routine, int64_t m, int64_t n, int64_t k, int64_t tile)
{
    return (struct job){.routine = routine, .m = m, .n = n, .k = k, .tile = tile};
}

static void a_square_product_sends_what_summa_does(void **state)
{
    (void)state;
    const double n = 192;
    for (int ranks = 4; ranks <= 64; ranks *= 4) {
        const struct job job = run_on(sim_machine_of(ranks, 1), job_of(GEMM, 192, 192, 192, 8));
        assert_below(job.sent / ranks, 2 * n * n / sqrt(ranks));
        /* A rank's part of the three, and of a few panels. */
        assert_below(job.peak, 3 * n * n / ranks + 6 * n * 8 / sqrt(ranks));
        assert_int_equal(job.filled[2], 0);
    }
}

static void the_largest_operand_stays(void **state)
{
    (void)state;
    const struct sim_machine machine = sim_machine_of(4, 2);
    const struct job jobs[] = {job_of(GEMM, 400, 4, 400, 40), job_of(GEMM, 4, 400, 400, 40),
                               job_of(GEMM, 400, 400, 4, 40), job_of(HERK, 20, 20, 8000, 40),
                               job_of(HEMM, 400, 1, 400, 80), job_of(TRSM, 400, 1, 400, 80)};
    for (int k = 0; k < COUNT_OF(jobs); k++)
        assert_below(run_on(machine, jobs[k]).sent, 0.1 * 400 * 400);
}

static void a_small_memory_loads_near_the_least_possible(void **state)
{
    (void)state;
    const double n = 480;
    struct sim_machine machine = sim_machine_of(1, 3);
    machine.host_bytes = 112 * KIB;
    const double least = 2 * n * n * n / sqrt((double)machine.host_bytes / 8);
    assert_below(run_on(machine, job_of(GEMM, 480, 480, 480, 0)).loaded, 1.4 * least);
    assert_below(run_on(machine, job_of(HERK, 480, 480, 480, 0)).loaded, 1.5 * least / 2);
    assert_below(run_on(machine, job_of(TRSM, 480, 480, 480, 0)).loaded, 1.4 * least / 2 + n * n);
    assert_below(run_on(machine, job_of(HEMM, 480, 1, 480, 0)).loaded, 0.6 * n * n);
}

/* SLUICE_TEST_ROUNDS=100 makes k 2,000,000. */
static void a_deep_product_stays_within_its_budget(void **state)
{
    (void)state;
    const char *rounds = getenv("SLUICE_TEST_ROUNDS");
    const int64_t k = 20000 * (rounds ? strtoll(rounds, NULL, 10) : 1);
    struct sim_machine machine = sim_machine_of(4, 4);
    machine.host_bytes = 64 * k; /* a sixteenth of the inputs */
    const struct job job = run_on(machine, job_of(GEMM, 64, 64, k, 0));
    assert_true(job.peak <= (double)machine.host_bytes / 8);
    assert_true(job.loaded == 2 * 64 * (double)k);
    assert_below(job.sent, 10 * 64 * 64);
}

static void small_results_keep_all_cores_busy(void **state)
{
    (void)state;
    const struct job jobs[] = {job_of(GEMM, 16, 16, 32000, 64), job_of(GEMM, 1536, 1, 1536, 32),
                               job_of(HEMM, 1536, 1, 1536, 32), job_of(TRSM, 1536, 1, 1536, 32)};
    for (int k = 0; k < COUNT_OF(jobs); k++) {
        struct sim_machine machine = sim_machine_of(1, 5);
        machine.core_flops = 1e6;
        machine.cores = 1;
        const double alone = run_on(machine, jobs[k]).seconds;
        machine.cores = 8;
        assert_below(run_on(machine, jobs[k]).seconds, alone / 6);
    }
}

struct bits {
    int64_t m, n, k;
    struct dense result;
};

static sluice_status multiply_random_matrices(sluice_flow *flow, void *context)
{
    struct bits *bits = context;
    const int64_t sides[][2] = {{bits->m, bits->k}, {bits->k, bits->n}, {bits->m, bits->n}};
    uint64_t random = 7;
    struct dense_matrix all[3];
    for (int k = 0; k < COUNT_OF(all); k++) {
        const struct dense values = dense_random(SLUICE_F64, sides[k][0], sides[k][1], &random);
        all[k] =
            dense_to_flow_randomly(flow, values, (sluice_matrix_spec){.type = SLUICE_F64}, &random);
        dense_free(values);
    }
    sluice_gemm(flow, sluice_real(0.3), sluice_whole(all[0].data), sluice_whole(all[1].data),
                sluice_real(0.7), sluice_whole(all[2].data));
    const struct dense result = dense_from_flow(flow, all[2].data);
    if (bits->result.values) {
        assert_true(dense_distance(result, bits->result) == 0);
        dense_free(result);
    } else {
        bits->result = result;
    }
    for (int k = 0; k < COUNT_OF(all); k++)
        assert_ok(dense_release(flow, all[k]));
    return SLUICE_OK;
}

static void the_bits_depend_on_the_machine_only_if_ranks_split_k(void **state)
{
    (void)state;
    struct bits wide = {.m = 70, .n = 60, .k = 65};
    struct bits deep = {.m = 5, .n = 6, .k = 1500};
    uint64_t random = 1;
    for (int round = 0; round < 8; round++) {
        struct sim_machine machine = dense_random_machine(&random, 3 * 16 * 16 * 8);
        assert_ok(sim_run(&machine, NULL, multiply_random_matrices, &wide, NULL));
        machine.ranks = 1;
        assert_ok(sim_run(&machine, NULL, multiply_random_matrices, &deep, NULL));
    }
    dense_free(wide.result);
    dense_free(deep.result);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_square_product_sends_what_summa_does),
        cmocka_unit_test(the_largest_operand_stays),
        cmocka_unit_test(a_small_memory_loads_near_the_least_possible),
        cmocka_unit_test(a_deep_product_stays_within_its_budget),
        cmocka_unit_test(small_results_keep_all_cores_busy),
        cmocka_unit_test(the_bits_depend_on_the_machine_only_if_ranks_split_k),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
