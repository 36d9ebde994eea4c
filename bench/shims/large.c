/*
 * Large calls that the LAPACK shim takes, beside the same work on Sluice's own tiles, and the
 * memory that they add. Start it by `sluice run --gpus 0 --min-size 0`.
 */
#include "shims/beneath.h"
#include "shims/rung.h"
#include "support/lapack_job.h"
#include "support/our_job.h"
#include "support/ours.h"
#include "support/table.h"

#include <inttypes.h>
#include <stdio.h>

static const double least_ratio = 0.95;

static double run_shim(const void *lapack_run)
{
    const struct lapack_run *run = lapack_run;
    const int64_t before = calls_taken();
    const double rate = lapack_rate(run);
    if (calls_taken() == before)
        die("the shim forwarded %s: use 'sluice run --min-size 0'", lapack_name(run->job->routine));
    return rate;
}

static struct lapack_run run_of(const struct job *job)
{
    return (struct lapack_run){job, .part = job->routine == CHOLESKY ? SLUICE_LOWER : SLUICE_FULL};
}

static void name_work(enum routine_id routine, int64_t n, char work[], size_t capacity)
{
    snprintf(work, capacity, "shim %s n=%" PRId64, lapack_name(routine), n);
}

static void measure_memory(enum routine_id routine, struct memory_meter *meter,
                           const struct options *options)
{
    const int64_t n = options->size;
    struct job job = job_create(routine, n, routines[routine].operands);
    struct lapack_run run = run_of(&job);
    run.meter = meter;
    run_shim(&run);
    job_destroy(&job);

    char work[64];
    name_work(routine, n, work, sizeof work);
    memory_row(work, meter->extra_bytes, (double)(n * n) * sizeof(double), options->judged);
}

static void measure_speed(enum routine_id routine, sluice_flow *flow, const struct options *options)
{
    const int operands = routines[routine].operands;
    struct job job = job_create(routine, options->size, operands);
    struct job small = job_create(routine, rehearsal_order(options->size), operands);
    const struct lapack_run calls[] = {run_of(&job), run_of(&small)};
    const struct our_job jobs[] = {{flow, &job, 0}, {flow, &small, 0}};
    struct side shim = {"the shim", run_shim, &calls[0], .rehearsal = &calls[1]};
    struct side tiles = {"Sluice on its own tiles", run_on_tiles, &jobs[0], .rehearsal = &jobs[1]};
    measure((struct side *[]){&shim, &tiles}, 2, options->pairs);
    job_destroy(&small);
    job_destroy(&job);

    char work[64];
    name_work(routine, options->size, work, sizeof work);
    table_row((struct goal){"GFlop/s", HIGHER, least_ratio, options->judged}, &shim, &tiles, "%s",
              work);
}

int main(int argc, char **argv)
{
    static const struct defaults defaults = {"the order of the matrix", 8000, 600, 5};
    const struct options options = options_parse(argc, argv, &defaults);
    enum routine_id chosen[GEMM + 1];
    const int count = choose_routines(options.only, lapack_name, chosen);

    /* First, while the process holds no freed memory that the shim could reuse. */
    struct memory_meter meter = {0};
    for (int i = 0; i < count; i++)
        measure_memory(chosen[i], &meter, &options);

    sluice_flow *flow = cpu_flow_create();
    for (int i = 0; i < count; i++)
        measure_speed(chosen[i], flow, &options);
    table_note("shim_large: %d pairs; %d threads", options.pairs, sluice_flow_threads(flow));
    check(sluice_flow_destroy(flow));
    return 0;
}
