/* Cholesky on ranks of one core each, against ScaLAPACK. Start it with mpirun. */
#include "support/openblas.h"
#include "support/ours.h"
#include "support/table.h"

#include <inttypes.h>
#include <math.h>
#include <sluice/mpi.h>
#include <stdio.h>
#include <stdlib.h>

/* ScaLAPACK installs no C header. */
void Cblacs_get(int context, int what, int *value);
void Cblacs_gridinit(int *context, const char *order, int rows, int cols);
void Cblacs_gridinfo(int context, int *rows, int *cols, int *row, int *col);
void Cblacs_gridexit(int context);
int numroc_(const int *n, const int *block, const int *process, const int *first, const int *count);
void pdpotrf_(const char *uplo, const int *n, double *a, const int *i, const int *j,
              const int *descriptor, int *info, size_t length);

static const int blocks[] = {32, 64, 128, 192, 256, 384};

struct scalapack_run {
    const struct problem *problem;
    int block, grid_rows, grid_cols;
    sluice_part part;
};

/* One rank's share of the rows, or of the columns, of a block-cyclic matrix. */
struct axis {
    int block, processes, process, count;
};

static int64_t global_index(const struct axis *axis, int64_t local)
{
    return (local / axis->block * axis->processes + axis->process) * axis->block +
           local % axis->block;
}

static void fill_share(const struct problem *problem, const struct axis *rows,
                       const struct axis *cols, double *share)
{
    for (int64_t c = 0; c < cols->count; c++) {
        const double *column = problem_column(problem, global_index(cols, c));
        for (int64_t r = 0; r < rows->count; r++)
            share[r + c * rows->count] = column[global_index(rows, r)];
    }
}

static double logdet_of_shares(const struct axis *rows, const struct axis *cols,
                               const double *share)
{
    double logdet = 0;
    for (int64_t r = 0, c = 0; r < rows->count && c < cols->count;) {
        const int64_t i = global_index(rows, r);
        const int64_t j = global_index(cols, c);
        if (i == j)
            logdet += 2 * log(share[r + c * rows->count]);
        r += i <= j;
        c += j <= i;
    }
    MPI_Allreduce(MPI_IN_PLACE, &logdet, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return logdet;
}

/* It also gives all ranks the same figures, and so the same winner of the search. */
static double slowest_rank(double rate)
{
    MPI_Allreduce(MPI_IN_PLACE, &rate, 1, MPI_DOUBLE, MPI_MIN, MPI_COMM_WORLD);
    return rate;
}

static double run_pdpotrf(const void *context)
{
    const struct scalapack_run *run = context;
    const int n = (int)run->problem->n;
    const int zero = 0;
    const int one = 1;
    int grid = 0;
    struct axis rows = {.block = run->block};
    struct axis cols = {.block = run->block};
    Cblacs_get(-1, 0, &grid);
    Cblacs_gridinit(&grid, "Row", run->grid_rows, run->grid_cols);
    Cblacs_gridinfo(grid, &rows.processes, &cols.processes, &rows.process, &cols.process);
    rows.count = numroc_(&n, &run->block, &rows.process, &zero, &rows.processes);
    cols.count = numroc_(&n, &run->block, &cols.process, &zero, &cols.processes);
    const int ld = rows.count ? rows.count : 1;
    const int descriptor[] = {1, grid, n, n, run->block, run->block, 0, 0, ld};
    double *share = array_create((int64_t)ld * cols.count);
    fill_share(run->problem, &rows, &cols, share);

    int info = 0;
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = now();
    pdpotrf_(part_name(run->part), &n, share, &one, &one, descriptor, &info, 1);
    const double seconds = now() - start;

    if (info)
        die("pdpotrf returned info %d", info);
    problem_check_logdet(run->problem, logdet_of_shares(&rows, &cols, share), "pdpotrf");
    free(share);
    Cblacs_gridexit(grid);
    return slowest_rank(problem_rate(run->problem, seconds));
}

static double run_sluice(const void *factoring)
{
    return slowest_rank(factor_on_tiles(factoring));
}

/* List every block size, grid and triangle, and return their number. */
static int list_peers(const struct problem *problem, int ranks, struct scalapack_run runs[],
                      struct side peers[])
{
    int count = 0;
    for (int rows = 1; rows <= ranks; rows++) {
        for (int k = 0; ranks % rows == 0 && k < 2 * COUNT_OF(blocks); k++, count++) {
            const sluice_part part = k % 2 ? SLUICE_UPPER : SLUICE_LOWER;
            runs[count] = (struct scalapack_run){problem, blocks[k / 2], rows, ranks / rows, part};
            peers[count] = (struct side){.run = run_pdpotrf, .context = &runs[count]};
            snprintf(peers[count].name, sizeof peers[count].name,
                     "pdpotrf, grid %dx%d, %s, block %d", rows, ranks / rows, part_name(part),
                     blocks[k / 2]);
        }
    }
    return count;
}

static void compare(sluice_flow *flow, const struct options *options)
{
    struct problem problem = problem_create(options->size);
    const int ranks = sluice_flow_ranks(flow);
    const int most = 2 * COUNT_OF(blocks) * ranks;
    struct scalapack_run *runs = allocate(most, sizeof *runs);
    struct side *peers = allocate(most, sizeof *peers);
    const int count = list_peers(&problem, ranks, runs, peers);
    struct side *peer = best_side(peers, count, HIGHER, options->peer);

    const struct factoring factoring = {.flow = flow, .problem = &problem};
    struct side ours = {.name = "Sluice", .run = run_sluice, .context = &factoring};
    measure((struct side *[]){&ours, peer}, 2, options->pairs);

    const int64_t tile = factoring_tile(&factoring);
    if (sluice_flow_rank(flow) == 0) {
        const struct goal goal = {"GFlop/s", HIGHER, 1, options->judged && ranks == 2};
        table_row(goal, &ours, peer, "cholesky n=%" PRId64 ", %d ranks", problem.n, ranks);
        table_note("ranks: %d pairs; one thread a rank; tile %" PRId64, options->pairs, tile);
    }
    free(peers);
    free(runs);
    problem_destroy(&problem);
}

int main(int argc, char **argv)
{
    static const struct defaults defaults = {"the order of the matrix", 8000, 600, 9};
    const struct options options = options_parse(argc, argv, &defaults);
    MPI_Init(&argc, &argv); /* MPI_THREAD_SINGLE, the level that suits ScaLAPACK best */
    openblas_use_threads(1);

    sluice_flow *flow = NULL;
    const char *const settings[] = {"threads=1", "gpus=0", NULL};
    check(sluice_flow_create_mpi(MPI_COMM_WORLD, settings, &flow));
    compare(flow, &options);
    check(sluice_flow_destroy(flow));
    MPI_Finalize();
    return 0;
}
