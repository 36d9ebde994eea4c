/* Cholesky on all cores, against threaded OpenBLAS. */
#include "support/openblas.h"
#include "support/ours.h"
#include "support/table.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

void dpotrf_(const char *uplo, const int *n, double *a, const int *lda, int *info, size_t length);

struct lapack_run {
    const struct problem *problem;
    double *array;
    sluice_part part;
    int threads;
};

static double run_dpotrf(const void *context)
{
    const struct lapack_run *run = context;
    const int n = (int)run->problem->n;
    if (!openblas_use_threads(run->threads))
        die("OpenBLAS no longer takes %d threads", run->threads);
    problem_fill_array(run->problem, run->part, run->array);

    int info = 0;
    const double start = now();
    dpotrf_(part_name(run->part), &n, run->array, &n, &info, 1);
    const double seconds = now() - start;

    if (info)
        die("dpotrf returned info %d", info);
    problem_check_factor(run->problem, run->part, run->array, "dpotrf");
    return problem_rate(run->problem, seconds);
}

static void compare(sluice_flow *flow, const struct options *options)
{
    struct problem problem = problem_create(options->size);
    double *array = array_create(problem.n * problem.n);
    const int threads = sluice_flow_threads(flow);

    const struct lapack_run runs[] = {{&problem, array, SLUICE_LOWER, threads},
                                      {&problem, array, SLUICE_UPPER, threads}};
    struct side peers[COUNT_OF(runs)];
    for (int i = 0; i < COUNT_OF(runs); i++) {
        peers[i] = (struct side){.run = run_dpotrf, .context = &runs[i]};
        snprintf(peers[i].name, sizeof peers[i].name, "OpenBLAS dpotrf, %s",
                 part_name(runs[i].part));
    }
    struct side *peer = best_side(peers, COUNT_OF(peers), HIGHER, options->peer);

    const struct factoring on_tiles = {.flow = flow, .problem = &problem};
    const struct factoring on_array = {.flow = flow, .problem = &problem, .array = array};
    struct side tiles = {.name = "Sluice", .run = factor_on_tiles, .context = &on_tiles};
    struct side in_place = {.name = "Sluice", .run = factor_in_place, .context = &on_array};
    measure((struct side *[]){&tiles, peer, &in_place}, 3, options->pairs);

    const struct goal goal = {"GFlop/s", HIGHER, 1, options->judged};
    table_row(goal, &tiles, peer, "cholesky n=%" PRId64 ", own tiles", problem.n);
    table_row(goal, &in_place, peer, "cholesky n=%" PRId64 ", in place", problem.n);
    table_note("cholesky: %d pairs; %d threads; tile %" PRId64 ", in place %" PRId64 "; %s",
               options->pairs, threads, factoring_tile(&on_tiles), factoring_tile(&on_array),
               openblas_description());
    free(array);
    problem_destroy(&problem);
}

int main(int argc, char **argv)
{
    static const struct defaults defaults = {"the order of the matrix", 8000, 600, 9};
    const struct options options = options_parse(argc, argv, &defaults);
    sluice_flow *flow = cpu_flow_create();
    const bool has_peer = openblas_use_threads(sluice_flow_threads(flow));
    if (has_peer)
        compare(flow, &options);
    else
        table_note("cholesky: unmeasured, as the BLAS is no OpenBLAS that can run %d threads",
                   sluice_flow_threads(flow));
    check(sluice_flow_destroy(flow));
    return has_peer ? 0 : EXIT_UNMEASURED;
}
