#include "scalapack.h"

#include <mpi.h>
#include <stdlib.h>
#include <string.h>

/* ScaLAPACK installs no C header. */
void Cblacs_get(int context, int what, int *value);
void Cblacs_gridinit(int *context, const char *order, int rows, int cols);
void Cblacs_gridinfo(int context, int *rows, int *cols, int *row, int *col);
void Cblacs_gridexit(int context);
int numroc_(const int *n, const int *block, const int *process, const int *first, const int *count);
void pdpotrf_(const char *uplo, const int *n, double *a, const int *i, const int *j,
              const int *descriptor, int *info, size_t length);
void pdgetrf_(const int *m, const int *n, double *a, const int *i, const int *j,
              const int *descriptor, int *pivots, int *info);
void pdgeqrf_(const int *m, const int *n, double *a, const int *i, const int *j,
              const int *descriptor, double *tau, double *work, const int *work_size, int *info);
void pdgemm_(const char *op_a, const char *op_b, const int *m, const int *n, const int *k,
             const double *alpha, const double *a, const int *a_i, const int *a_j,
             const int *a_descriptor, const double *b, const int *b_i, const int *b_j,
             const int *b_descriptor, const double *beta, double *c, const int *c_i, const int *c_j,
             const int *c_descriptor);

static const int zero = 0, one = 1;

/* One rank's share of the rows, or of the columns, of a block-cyclic matrix. */
struct axis {
    int block, processes, process, count;
};

/* One rank's share of the operands, which are all dealt out alike. */
struct shares {
    int n, ld;
    struct axis rows, cols;
    const int *descriptor;
    double *arrays[MAX_OPERANDS];
};

static int64_t global_index(const struct axis *axis, int64_t local)
{
    return (local / axis->block * axis->processes + axis->process) * axis->block +
           local % axis->block;
}

/* The length of the block that starts at `local`. */
static int64_t block_length(const struct axis *axis, int64_t local)
{
    return axis->count - local < axis->block ? axis->count - local : axis->block;
}

/* The block that starts at row r and column c of a share. */
static sluice_tile block_at(const struct shares *shares, int operand, int64_t r, int64_t c)
{
    return (sluice_tile){.data = shares->arrays[operand] + r + c * shares->ld,
                         .rows = block_length(&shares->rows, r),
                         .cols = block_length(&shares->cols, c),
                         .ld = shares->ld,
                         .first_row = global_index(&shares->rows, r),
                         .first_col = global_index(&shares->cols, c)};
}

static void fill_share(const struct job *job, const struct shares *shares, int operand)
{
    for (int64_t c = 0; c < shares->cols.count; c += shares->cols.block) {
        for (int64_t r = 0; r < shares->rows.count; r += shares->rows.block) {
            const sluice_tile block = block_at(shares, operand, r, c);
            job_fill_tile(job, operand, &block);
        }
    }
}

static void check_share_of_factor(const struct scalapack_run *run, const struct shares *shares)
{
    for (int64_t c = 0; c < shares->cols.count; c += shares->cols.block) {
        for (int64_t r = 0; r < shares->rows.count; r += shares->rows.block) {
            const sluice_tile block = block_at(shares, RESULT, r, c);
            dense_problem_check_block(&run->job->problem, run->part, &block, "pdpotrf");
        }
    }
}

/* Give every rank the whole result, as the sum of the shares with zeros around them. */
static void gather_result(const struct shares *shares, double *whole)
{
    const struct axis *rows = &shares->rows, *cols = &shares->cols;
    const int64_t n = shares->n;
    memset(whole, 0, (size_t)(n * n) * sizeof *whole);
    for (int64_t c = 0; c < cols->count; c++)
        for (int64_t r = 0; r < rows->count; r += rows->block)
            memcpy(whole + global_index(rows, r) + global_index(cols, c) * n,
                   shares->arrays[RESULT] + r + c * shares->ld,
                   (size_t)block_length(rows, r) * sizeof *whole);
    for (int64_t j = 0; j < n; j++)
        MPI_Allreduce(MPI_IN_PLACE, whole + j * n, shares->n, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

/* Each rank has the pivots of its own rows. */
static void gather_pivots(const struct shares *shares, const int own[], int64_t all[])
{
    memset(all, 0, (size_t)shares->n * sizeof *all);
    for (int64_t r = 0; r < shares->rows.count; r++)
        all[global_index(&shares->rows, r)] = own[r];
    MPI_Allreduce(MPI_IN_PLACE, all, shares->n, MPI_INT64_T, MPI_MAX, MPI_COMM_WORLD);
}

static double start_together(const struct scalapack_run *run)
{
    MPI_Barrier(MPI_COMM_WORLD);
    return timer_start(run->meter);
}

#define ROUTINE(run, linked) ((run)->routine ? (__typeof__(linked) *)(run)->routine : (linked))

/* These return the seconds of the call alone, without those for its workspace. */

static double time_pdpotrf(const struct scalapack_run *run, const struct shares *s, int *info)
{
    const double start = start_together(run);
    ROUTINE(run, pdpotrf_)
    (part_name(run->part), &s->n, s->arrays[RESULT], &one, &one, s->descriptor, info, 1);
    return timer_stop(run->meter, start);
}

static double time_pdgetrf(const struct scalapack_run *run, const struct shares *s, int *info)
{
    int *pivots = allocate(s->rows.count + run->block, sizeof *pivots);
    const double start = start_together(run);
    ROUTINE(run, pdgetrf_)
    (&s->n, &s->n, s->arrays[RESULT], &one, &one, s->descriptor, pivots, info);
    const double seconds = timer_stop(run->meter, start);
    gather_pivots(s, pivots, run->job->pivots);
    free(pivots);
    return seconds;
}

static double time_pdgeqrf(const struct scalapack_run *run, const struct shares *s, int *info)
{
    double *A = s->arrays[RESULT], *tau = array_create(s->n), best_size = 0;
    ROUTINE(run, pdgeqrf_)
    (&s->n, &s->n, A, &one, &one, s->descriptor, tau, &best_size, &(int){-1}, info);
    const int size = (int)best_size;
    double *work = array_create(size);
    const double start = start_together(run);
    ROUTINE(run, pdgeqrf_)(&s->n, &s->n, A, &one, &one, s->descriptor, tau, work, &size, info);
    const double seconds = timer_stop(run->meter, start);
    free(work);
    free(tau);
    return seconds;
}

static double time_pdgemm(const struct scalapack_run *run, const struct shares *s, int *info)
{
    const double unit = 1, start = start_together(run);
    ROUTINE(run, pdgemm_)
    ("N", "N", &s->n, &s->n, &s->n, &unit, s->arrays[LEFT], &one, &one, s->descriptor,
     s->arrays[RIGHT], &one, &one, s->descriptor, &unit, s->arrays[RESULT], &one, &one,
     s->descriptor);
    *info = 0;
    return timer_stop(run->meter, start);
}

static const struct {
    const char *name;
    double (*time)(const struct scalapack_run *run, const struct shares *shares, int *info);
} calls[] = {
    [CHOLESKY] = {"pdpotrf", time_pdpotrf},
    [LU] = {"pdgetrf", time_pdgetrf},
    [QR] = {"pdgeqrf", time_pdgeqrf},
    [GEMM] = {"pdgemm", time_pdgemm},
};

const char *scalapack_name(enum routine_id routine)
{
    return calls[routine].name;
}

static double time_checked_call(const struct scalapack_run *run, const struct shares *shares)
{
    const struct job *job = run->job;
    for (int operand = 0; operand < routines[job->routine].operands; operand++)
        fill_share(job, shares, operand);
    int info = 0;
    const double seconds = calls[job->routine].time(run, shares, &info);
    if (info)
        die("%s returned info %d", calls[job->routine].name, info);
    if (job->arrays[RESULT]) {
        gather_result(shares, job->arrays[RESULT]);
        job_check(job, run->part, calls[job->routine].name);
    } else {
        check_share_of_factor(run, shares);
    }
    return seconds;
}

double scalapack_rate(const struct scalapack_run *run)
{
    const struct job *job = run->job;
    const int n = (int)job->problem.n;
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
    struct shares shares = {n, ld, rows, cols, descriptor, {NULL}};
    for (int operand = 0; operand < routines[job->routine].operands; operand++)
        shares.arrays[operand] = array_create((int64_t)ld * cols.count);

    const double first = time_checked_call(run, &shares);
    double seconds = run->repeats ? 0 : first;
    for (int call = 0; call < run->repeats; call++)
        seconds += time_checked_call(run, &shares) / run->repeats;

    for (int operand = 0; operand < MAX_OPERANDS; operand++)
        free(shares.arrays[operand]);
    Cblacs_gridexit(grid);
    return routine_rate(job->routine, n, seconds);
}
