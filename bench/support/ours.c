#include "support/ours.h"

#include "support/program.h"

void check(sluice_status status)
{
    if (status)
        die("%s", sluice_error_message());
}

sluice_flow *cpu_flow_create(void)
{
    sluice_flow *flow = NULL;
    check(sluice_flow_create((const char *const[]){"gpus=0", NULL}, &flow));
    return flow;
}

static sluice_data *create_matrix(const struct factoring *factoring)
{
    const sluice_matrix_spec spec = {
        .type = SLUICE_F64,
        .part = SLUICE_LOWER,
        .rows = factoring->problem->n,
        .cols = factoring->problem->n,
        .tile_rows = factoring->tile,
        .tile_cols = factoring->tile,
        .array = factoring->array,
        .fill = factoring->array ? NULL : problem_fill_tile,
        .fill_context = factoring->problem,
    };
    sluice_data *A = NULL;
    check(sluice_matrix_create(factoring->flow, &spec, &A));
    return A;
}

static sluice_status do_nothing(sluice_task *task, const sluice_tile tiles[], const void *value)
{
    (void)task, (void)tiles, (void)value;
    return SLUICE_OK;
}

const sluice_kernel empty_kernel = {.name = "empty", .cpu = do_nothing};

/* Tiles are filled at their first use, which must come before the clock starts. */
static void load_tiles(sluice_flow *flow, sluice_data *A)
{
    const sluice_range all = sluice_all(A);
    for (int64_t j = 0; j < all.end_j; j++)
        for (int64_t i = j; i < all.end_i; i++)
            sluice_submit(flow, &empty_kernel, SLUICE_UPDATE(A, i, j));
    check(sluice_wait(flow));
}

static void factor(sluice_flow *flow, sluice_data *A)
{
    check(sluice_cholesky(flow, SLUICE_LOWER, A));
    check(sluice_wait(flow));
}

static void destroy_matrix(sluice_flow *flow, sluice_data *A)
{
    sluice_data_destroy(A);
    check(sluice_wait(flow));
}

double factor_on_tiles(const void *factoring)
{
    const struct factoring *run = factoring;
    sluice_data *A = create_matrix(run);
    load_tiles(run->flow, A);

    const double start = now();
    factor(run->flow, A);
    const double seconds = now() - start;

    double logdet = 0;
    check(sluice_cholesky_logdet(run->flow, A, &logdet));
    problem_check_logdet(run->problem, logdet, "Sluice");
    destroy_matrix(run->flow, A);
    return problem_rate(run->problem, seconds);
}

double factor_in_place(const void *factoring)
{
    const struct factoring *run = factoring;
    problem_fill_array(run->problem, SLUICE_LOWER, run->array);

    /* All that stands in for one call of the peer is timed, registration included. */
    const double start = now();
    sluice_data *A = create_matrix(run);
    factor(run->flow, A);
    destroy_matrix(run->flow, A);
    const double seconds = now() - start;

    problem_check_factor(run->problem, SLUICE_LOWER, run->array, "Sluice");
    return problem_rate(run->problem, seconds);
}

int64_t factoring_tile(const struct factoring *factoring)
{
    sluice_data *A = create_matrix(factoring);
    const int64_t tile = sluice_matrix_describe(A)->tile_rows;
    destroy_matrix(factoring->flow, A);
    return tile;
}
