/*
 * Calls through the ScaLAPACK shim, at its own choice, beside the ScaLAPACK beneath it. Start it by
 * `mpirun -n 2 sluice run`.
 */
#include "../scalapack.h"
#include "shims/beneath.h"
#include "shims/rung.h"
#include "support/openblas.h"
#include "support/table.h"

#include <math.h>
#include <mpi.h>
#include <stdio.h>

enum { SMALL_BLOCK = 8, GOOD_BLOCK = 64, LARGEST_FORWARDED = 1000 };
enum { SEARCH_ORDER = 1000, MEMORY_ORDER = 8000, LONGEST_REPEATED = 32, REPEATS = 20 };
enum { GRIDS = 2, MOST_CANDIDATES = GRIDS * MAX_PARTS };

static const int ladder[] = {1, 8, 32, 128, 256, 500, 1000, 1500, 2000, 2500, 3000, 4000, 6000};
static const double small_block_target = 1.5;

static int rank, ranks;

static double most_of_ranks(double figure)
{
    MPI_Allreduce(MPI_IN_PLACE, &figure, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return figure;
}

static double flops_of(const struct job *job)
{
    return routines[job->routine].flops * pow((double)job->problem.n, 3);
}

static double seconds_of(const void *context)
{
    const struct scalapack_run *run = context;
    return most_of_ranks(1e-9 * flops_of(run->job) / scalapack_rate(run));
}

static double real_seconds_of(const void *run)
{
    begin_real_calls();
    const double seconds = seconds_of(run);
    end_real_calls();
    return seconds;
}

static struct side real_side(struct scalapack_run *run)
{
    const char *name = scalapack_name(run->job->routine);
    run->routine = real_routine(name);
    struct side side = {.run = real_seconds_of, .context = run, .has_no_threads = true};
    snprintf(side.name, sizeof side.name, "%s, grid %dx%d%s, block %d", name, run->grid_rows,
             run->grid_cols, part_suffix(run->part), run->block);
    return side;
}

/* The grid and the triangle that suit ScaLAPACK best, which both sides then get. It has no job. */
static struct scalapack_run best_layout(enum routine_id routine, int block,
                                        const struct options *options)
{
    struct job job = job_create(routine, (int64_t)fmin(SEARCH_ORDER, (double)options->size), 1);
    sluice_part parts[MAX_PARTS];
    const int count = GRIDS * job_parts(&job, parts);
    struct scalapack_run runs[MOST_CANDIDATES];
    struct side sides[MOST_CANDIDATES];
    for (int i = 0; i < count; i++) {
        const int rows = i % GRIDS ? ranks : 1;
        runs[i] = (struct scalapack_run){&job, block, rows, ranks / rows, .part = parts[i / GRIDS]};
        sides[i] = real_side(&runs[i]);
    }
    struct scalapack_run best = runs[best_side(sides, count, LOWER, options->peer) - sides];
    job_destroy(&job);
    best.job = NULL;
    return best;
}

static void measure_size(enum routine_id routine, struct scalapack_run layout, int n, int pairs,
                         struct rung *rung)
{
    const char *name = scalapack_name(routine);
    struct job job = job_create(routine, n, 1);
    struct scalapack_run ours = layout;
    ours.job = &job;
    ours.repeats = n <= LONGEST_REPEATED ? REPEATS : 0;
    ours.routine = shim_routine(name);
    struct scalapack_run real = ours;
    *rung = (struct rung){.flops = flops_of(&job),
                          .ours = {"the shim", seconds_of, &ours, .has_no_threads = true},
                          .peer = real_side(&real)};
    snprintf(rung->work, sizeof rung->work, "shim %s n=%d, block %d", name, n, layout.block);
    rung_measure(rung, pairs);
    job_destroy(&job);
}

/* A forwarded call runs ScaLAPACK's own code, so timing a large one would show only noise. */
static bool is_worth_timing(enum routine_id routine, struct scalapack_run layout, int n)
{
    if (n <= LARGEST_FORWARDED)
        return true;
    struct job job = job_create(routine, n, 1);
    layout.job = &job;
    layout.routine = shim_routine(scalapack_name(routine));
    const int64_t before = calls_taken();
    scalapack_rate(&layout);
    job_destroy(&job);
    return calls_taken() > before;
}

/* The worst size up to the first that is taken, and the top. With --only, all of those. */
static void climb(enum routine_id routine, int block, const struct options *options)
{
    const struct scalapack_run layout = best_layout(routine, block, options);
    const bool judged = options->judged && ranks == 2, prints_all = *options->only;
    const int top = (int)options->size;
    struct rung rung = {.flops = 0}, worst = rung;
    for (int i = 0; i < COUNT_OF(ladder) && ladder[i] < top && !rung.is_taken; i++) {
        if (!is_worth_timing(routine, layout, ladder[i]))
            continue;
        measure_size(routine, layout, ladder[i], options->pairs, &rung);
        if (i == 0 || rung_excess(&rung) > rung_excess(&worst))
            worst = rung;
        if (rank == 0 && prints_all)
            rung_print(&rung, judged);
    }
    if (rank == 0 && !prints_all && worst.flops > 0)
        rung_print(&worst, judged);

    if (block != SMALL_BLOCK && !rung.is_taken && !is_worth_timing(routine, layout, top))
        return;
    measure_size(routine, layout, top, options->pairs, &rung);
    if (rank == 0 && block == SMALL_BLOCK)
        rung_print_rates(&rung, small_block_target, judged);
    else if (rank == 0)
        rung_print(&rung, judged);
}

static void measure_memory(enum routine_id routine, struct memory_meter *meter, int64_t n)
{
    struct job job = job_create(routine, n, 1);
    const sluice_part part = routine == CHOLESKY ? SLUICE_LOWER : SLUICE_FULL;
    const int64_t before = calls_taken();
    scalapack_rate(&(struct scalapack_run){&job, SMALL_BLOCK, 1, ranks, part, .meter = meter});
    job_destroy(&job);

    char work[64];
    snprintf(work, sizeof work, "shim %s n=%d%s", scalapack_name(routine), (int)n,
             calls_taken() > before ? "" : " (forwarded)");
    const double extra = most_of_ranks(meter->extra_bytes);
    if (rank == 0)
        memory_row(work, extra, (double)(n * n) * sizeof(double) / ranks, n == MEMORY_ORDER);
}

int main(int argc, char **argv)
{
    static const struct defaults defaults = {"the largest order", 4000, 200, 25};
    const struct options options = options_parse(argc, argv, &defaults);
    enum routine_id chosen[GEMM + 1];
    const int count = choose_routines(options.only, scalapack_name, chosen);
    MPI_Init(&argc, &argv); /* MPI_THREAD_SINGLE, the level that suits ScaLAPACK best */
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    openblas_use_threads(1);

    /* First, while the process holds no freed memory that the shim could reuse. */
    struct memory_meter meter = {0};
    for (int i = 0; i < count; i++)
        measure_memory(chosen[i], &meter, options.size);
    for (int i = 0; i < count; i++) {
        climb(chosen[i], SMALL_BLOCK, &options);
        climb(chosen[i], GOOD_BLOCK, &options);
    }
    if (rank == 0)
        table_note("shim_scalapack: %d ranks; the memory is that of the fullest, beside its share; "
                   "forwarded calls are timed only up to n = %d",
                   ranks, LARGEST_FORWARDED);
    MPI_Finalize();
    return 0;
}
