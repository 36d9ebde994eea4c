/* Peak resident memory: of `sluice solve`, and of the runtime as its program grows. */
#include "support/child.h"
#include "support/dense_problem.h"
#include "support/table.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { NPY_PREFIX_BYTES = 10, NPY_HEADER_BYTES = 118, FEW_TASKS = 100000 };

static const char launcher[] = BENCH_PROGRAMS "/bench_two_ranks";
static const char peak_program[] = BENCH_PROGRAMS "/bench_peak";
static const char tasks_program[] = BENCH_PROGRAMS "/bench_tasks_sluice";
static const char sluice_program[] = BENCH_PROGRAMS "/sluice";
static const char matrix_path[] = BENCH_FILES "/A.npy";
static const char solution_path[] = BENCH_FILES "/x.npy";

/* The whole square in C order, as numpy.save() writes it. A is symmetric: columns serve as rows. */
static void write_matrix(const struct dense_problem *problem)
{
    const int64_t n = problem->n;
    FILE *file = fopen(matrix_path, "wb");
    if (!file)
        die("cannot create %s: %s", matrix_path, strerror(errno));
    const unsigned char prefix[NPY_PREFIX_BYTES] = {
        0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, NPY_HEADER_BYTES};
    char header[NPY_HEADER_BYTES];
    snprintf(header, sizeof header,
             "{'descr': '<f8', 'fortran_order': False, 'shape': (%" PRId64 ", %" PRId64 "), }", n,
             n);
    fwrite(prefix, 1, sizeof prefix, file);
    fprintf(file, "%-*s\n", NPY_HEADER_BYTES - 1, header);

    for (int64_t j = 0; j < n; j++)
        fwrite(dense_problem_column(problem, j), sizeof(double), (size_t)n, file);
    if (ferror(file) || fclose(file) != 0)
        die("cannot write %s: %s", matrix_path, strerror(errno));
}

/* The peak, in MB, of the hungriest of the one or two processes that a command measures. */
static double largest_peak(const char *const command[], int processes)
{
    double peaks[2] = {0};
    child_run(command, "peak", peaks, processes);
    return fmax(peaks[0], peaks[1]) / 1e6;
}

/* The values of an .npy file are at its end. */
static void check_and_remove_solution(const struct dense_problem *problem)
{
    const size_t n = (size_t)problem->n;
    double *x = allocate(problem->n, sizeof *x);
    FILE *file = fopen(solution_path, "rb");
    if (!file || fseek(file, -(long)(n * sizeof *x), SEEK_END) != 0 ||
        fread(x, sizeof *x, n, file) != n)
        die("cannot read the solution from %s", solution_path);
    fclose(file);
    unlink(solution_path);
    dense_problem_check_solution(problem, x, "sluice solve");
    free(x);
}

struct solve_run {
    const struct dense_problem *problem;
    int ranks;
};

static double run_solve(const void *context)
{
    const struct solve_run *run = context;
    const char *const command[] = {launcher, peak_program,  sluice_program, "solve", matrix_path,
                                   "-o",     solution_path, "--gpus",       "0",     "--quiet",
                                   NULL};
    const double peak = largest_peak(run->ranks == 1 ? command + 1 : command, run->ranks);
    check_and_remove_solution(run->problem);
    return peak;
}

static double run_limit(const void *megabytes)
{
    return *(const double *)megabytes;
}

static void compare_solve(const struct options *options, struct solve_run run, const char *which)
{
    const double n = (double)options->size;
    const double triangle = n * (n + 1) / 2 * sizeof(double) / 1e6;
    const double megabytes = 1.15 * triangle + 100;
    struct side ours = {.name = "sluice solve", .run = run_solve, .context = &run};
    struct side limit = {
        .name = "a triangle + 15% + 100 MB", .run = run_limit, .context = &megabytes};
    measure((struct side *[]){&ours, &limit}, 2, options->pairs);
    table_row((struct goal){"MB", LOWER, 1, options->judged}, &ours, &limit,
              "memory of solve n=%" PRId64 ", %s", options->size, which);
}

static double run_tasks(const void *context)
{
    char tasks[32];
    snprintf(tasks, sizeof tasks, "%" PRId64, *(const int64_t *)context);
    const char *const command[] = {peak_program, tasks_program, "cholesky", "60", tasks, NULL};
    return largest_peak(command, 1);
}

static void compare_tasks(const struct options *options, int64_t many)
{
    const int64_t few = FEW_TASKS;
    struct side ours = {.name = "Sluice", .run = run_tasks, .context = &many};
    struct side peer = {.run = run_tasks, .context = &few};
    snprintf(peer.name, sizeof peer.name, "Sluice at %" PRId64 " tasks", few);
    measure((struct side *[]){&ours, &peer}, 2, options->pairs);
    table_row((struct goal){"MB", LOWER, 1.05, options->judged}, &ours, &peer,
              "memory of the runtime, %" PRId64 " tasks", many);
}

int main(int argc, char **argv)
{
    static const struct defaults defaults = {"the order of the matrix", 8000, 600, 5};
    const struct options options = options_parse(argc, argv, &defaults);

    struct dense_problem problem = dense_problem_create(options.size);
    write_matrix(&problem);
    compare_solve(&options, (struct solve_run){&problem, 1}, "1 rank");
    if (BENCH_HAVE_RANKS)
        compare_solve(&options, (struct solve_run){&problem, 2}, "each of 2 ranks");
    else
        table_note("memory: 2 ranks are unmeasured, as the build has no Open MPI");
    unlink(matrix_path);
    dense_problem_destroy(&problem);

    compare_tasks(&options, (int64_t)FEW_TASKS * (options.size < defaults.size ? 3 : 100));
    table_note("memory: %d pairs; on 2 ranks, the larger of their peaks", options.pairs);
    return 0;
}
