/*
 * Integrates 4 / (1 + x^2) over [0, 1], which gives pi, with two kernels and a reduction.
 * The result has the same bits on any number of threads and ranks.
 *
 *     cc custom_kernel.c $(pkg-config --cflags --libs sluice) -lm
 *     mpirun -n 4 ./a.out
 */
#include <math.h>
#include <sluice/sluice.h>
#include <stdio.h>

enum { PIECES = 64, STEPS_PER_PIECE = 100000 };

/* The midpoint rule on the piece that starts at `value`. */
static sluice_status integrate_cpu(sluice_task *task, const sluice_tile tiles[], const void *value)
{
    (void)task;
    const double start = *(const double *)value;
    const double step = 1.0 / PIECES / STEPS_PER_PIECE;
    double sum = 0;
    for (int i = 0; i < STEPS_PER_PIECE; i++) {
        const double x = start + (i + 0.5) * step;
        sum += 4 / (1 + x * x);
    }
    *(double *)tiles[0].data = sum * step;
    return SLUICE_OK;
}

static sluice_status add_cpu(sluice_task *task, const sluice_tile tiles[], const void *value)
{
    (void)task;
    (void)value;
    *(double *)tiles[0].data += *(const double *)tiles[1].data;
    return SLUICE_OK;
}

static const sluice_kernel integrate = {.name = "integrate", .cpu = integrate_cpu};
static const sluice_kernel add = {.name = "add", .cpu = add_cpu};

/* Every rank runs this loop. A task runs on the rank that owns the tile that it writes. */
static sluice_status compute_pi(sluice_flow *flow, double *pi)
{
    const sluice_matrix_spec spec = {.type = SLUICE_F64,
                                     .rows = PIECES,
                                     .cols = 1,
                                     .tile_rows = 1,
                                     .grid_rows = sluice_flow_ranks(flow),
                                     .grid_cols = 1};
    sluice_data *sums = NULL;
    const sluice_status status = sluice_matrix_create(flow, &spec, &sums);
    if (status)
        return status;

    for (int i = 0; i < PIECES; i++) {
        const double start = (double)i / PIECES;
        sluice_submit(flow, &integrate, SLUICE_WRITE(sums, i, 0), SLUICE_VALUE(start));
    }
    sluice_reduce(flow, &add, sluice_all(sums));
    return sluice_read(flow, sums, 0, 0, pi, sizeof *pi);
}

int main(void)
{
    double pi = 0;
    sluice_flow *flow = NULL;
    sluice_status status = sluice_flow_join(NULL, &flow);
    if (!status)
        status = compute_pi(flow, &pi);
    if (status)
        fprintf(stderr, "%s\n", sluice_error_message());
    else if (sluice_flow_rank(flow) == 0)
        printf("pi = %.16f, ranks = %d\n", pi, sluice_flow_ranks(flow));
    sluice_flow_destroy(flow);
    return !status && fabs(pi - acos(-1)) < 1e-12 ? 0 : 1;
}
