#include "support/ours.h"

#include "support/our_job.h"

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

static sluice_status do_nothing(sluice_task *task, const sluice_tile tiles[], const void *value)
{
    (void)task, (void)tiles, (void)value;
    return SLUICE_OK;
}

const sluice_kernel empty_kernel = {.name = "empty", .cpu = do_nothing};

sluice_data *register_array(sluice_flow *flow, double *array, int64_t rows, int64_t cols,
                            int64_t tile)
{
    const sluice_matrix_spec spec = {.type = SLUICE_F64,
                                     .rows = rows,
                                     .cols = cols,
                                     .tile_rows = tile,
                                     .tile_cols = tile,
                                     .array = array};
    sluice_data *matrix = NULL;
    check(sluice_matrix_create(flow, &spec, &matrix));
    return matrix;
}

void load_tiles(sluice_flow *flow, sluice_data *A)
{
    const bool is_lower = sluice_matrix_describe(A)->part == SLUICE_LOWER;
    const sluice_range all = sluice_all(A);
    for (int64_t j = 0; j < all.end_j; j++)
        for (int64_t i = is_lower ? j : 0; i < all.end_i; i++)
            sluice_submit(flow, &empty_kernel, SLUICE_UPDATE(A, i, j));
    check(sluice_wait(flow));
}

static struct job job_of(const struct factoring *factoring)
{
    return (struct job){CHOLESKY, *factoring->problem, .arrays = {factoring->array}};
}

double factor_in_place(const void *factoring)
{
    const struct factoring *run = factoring;
    const struct job job = job_of(run);
    return run_in_place(&(struct our_job){run->flow, &job, run->tile});
}

int64_t factoring_tile(const struct factoring *factoring)
{
    const struct job job = job_of(factoring);
    return our_job_tile(&(struct our_job){factoring->flow, &job, factoring->tile}, true);
}
