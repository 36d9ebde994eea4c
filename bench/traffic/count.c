#include "count.h"

#include "base/random.h"
#include "sim/sim.h"

#include <sluice/sluice.h>

struct counting {
    struct traffic run;
    int64_t bytes;
};

/* Only Cholesky's diagonal is heavy, so that LU exchanges nearly every row. */
static sluice_status fill(void *context, const sluice_tile *tile)
{
    const struct traffic *run = context;
    uint64_t seed = (uint64_t)(tile->first_row * run->n + tile->first_col);
    for (int64_t col = 0; col < tile->cols; col++) {
        for (int64_t row = 0; row < tile->rows; row++) {
            const bool is_heavy =
                run->routine == CHOLESKY && tile->first_row + row == tile->first_col + col;
            ((double *)tile->data)[row + col * tile->ld] =
                is_heavy ? (double)run->n : 2 * random_unit(&seed) - 1;
        }
    }
    return SLUICE_OK;
}

/* NULL if it has failed the flow. The flow frees it. */
static sluice_data *operand(sluice_flow *flow, struct traffic *run)
{
    const sluice_matrix_spec spec = {.type = SLUICE_F64,
                                     .part = run->routine == CHOLESKY ? SLUICE_LOWER : SLUICE_FULL,
                                     .rows = run->n,
                                     .cols = run->n,
                                     .tile_rows = run->tile,
                                     .fill = fill,
                                     .fill_context = run,
                                     .grid_rows = run->grid_rows};
    sluice_data *matrix = NULL;
    sluice_matrix_create(flow, &spec, &matrix);
    return matrix;
}

static sluice_status run_and_count(sluice_flow *flow, void *context)
{
    struct counting *counting = context;
    struct traffic *run = &counting->run;
    sluice_data *A = operand(flow, run);
    sluice_factors *factors = NULL;
    if (run->routine == GEMM) {
        sluice_data *B = operand(flow, run);
        sluice_data *C = operand(flow, run);
        sluice_gemm(flow, sluice_real(1), sluice_whole(A), sluice_whole(B), sluice_real(1),
                    sluice_whole(C));
    } else {
        sluice_factor(flow, run->routine == LU ? SLUICE_LU : SLUICE_CHOLESKY, A, 0, &factors);
    }
    const sluice_status status = sluice_wait(flow);
    sluice_factors_destroy(factors);
    return status ? status : sluice_flow_count(flow, SLUICE_BYTES_NETWORK, &counting->bytes);
}

sluice_status traffic_count(struct traffic run, int64_t *bytes)
{
    struct sim_machine machine = sim_machine_of(run.ranks, 1);
    machine.host_bytes += 8 * run.n * run.n * (int64_t)sizeof(double) / run.ranks;
    struct counting counting = {.run = run};
    const sluice_status status = sim_run(&machine, NULL, run_and_count, &counting, NULL);
    *bytes = counting.bytes;
    return status;
}

sluice_status traffic_of_best_grid(struct traffic run, int64_t *bytes, int *grid_rows)
{
    /* The count is the same with tiles of one element, and those take no time. */
    struct traffic small = {run.routine, run.ranks, (run.n + run.tile - 1) / run.tile, 1, 0};
    int64_t least = INT64_MAX;
    for (small.grid_rows = 1; small.grid_rows <= run.ranks; small.grid_rows++) {
        if (run.ranks % small.grid_rows)
            continue;
        const sluice_status status = traffic_count(small, bytes);
        if (status)
            return status;
        if (*bytes < least) {
            least = *bytes;
            run.grid_rows = small.grid_rows;
        }
    }
    *grid_rows = run.grid_rows;
    return traffic_count(run, bytes);
}
