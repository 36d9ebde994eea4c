/* Iterations to convergence as local domains shrink, with lagged borders and with the pipeline. */
#include "support/ours.h"
#include "transport/sweeper.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { MOST_CUTS = 8, LEAST_SIDE = 4 }; /* of an axis, and of a domain */

/* Without acceleration, the error is some ten times the residual. */
static const double tolerance = 1e-6, same_solution = 1e-4;

struct solution {
    struct side iterations;
    double *flux;
    struct solver_shape shape;
};

static struct solution solve(sluice_flow *flow, const struct problem *problem,
                             enum coupling coupling, int domains)
{
    const struct solver_options options = {.coupling = coupling, .domains = domains};
    struct solver *solver = NULL;
    struct outcome outcome;
    check(solver_create(flow, problem, &options, &solver));
    check(solver_run(solver, &outcome));
    const struct solution solution = {
        {.name = "the pipeline", .figures = {(double)outcome.iterations}, .count = 1},
        flux_read(flow, problem, solver),
        *solver_describe(solver)};
    solver_destroy(solver);
    return solution;
}

static void compare(sluice_flow *flow, const struct problem *problem, const double *expected,
                    int domains)
{
    const struct solution jacobi = solve(flow, problem, COUPLING_JACOBI, domains);
    const struct solution pipeline = solve(flow, problem, COUPLING_PIPELINE, domains);
    flux_must_agree(problem, jacobi.flux, expected, same_solution, "Jacobi coupling");
    flux_must_agree(problem, pipeline.flux, expected, same_solution, "the pipeline");
    const int *cuts = jacobi.shape.domains;
    table_row((struct goal){.unit = "iter.", LOWER}, &jacobi.iterations, &pipeline.iterations,
              "Jacobi, %dx%dx%d domains, %s", cuts[0], cuts[1], cuts[2],
              problem->history > 1 ? "accelerated" : "plain");
    free(jacobi.flux);
    free(pipeline.flux);
}

int main(int argc, char **argv)
{
    static const struct defaults defaults = {"the cells along a side", 32, 8, 1};
    const struct options options = options_parse(argc, argv, &defaults);
    struct shield shield = shield_fixed(options.size);
    shield.groups = 1;
    struct problem *problem = shield_problem(&shield);
    sluice_flow *flow = cpu_flow_create();

    problem->tolerance = 1e-3 * tolerance;
    double *expected = solve(flow, problem, COUPLING_PIPELINE, 1).flux;
    problem->tolerance = tolerance;
    const double most_cuts = fmax(1, fmin(MOST_CUTS, (double)options.size / LEAST_SIDE));
    const int histories[] = {problem->history, 1};
    for (int i = 0; i < COUNT_OF(histories); i++) {
        problem->history = histories[i];
        for (int cuts = 1; cuts <= most_cuts; cuts *= 2)
            compare(flow, problem, expected, cuts * cuts * cuts);
    }
    table_note("sweep_coupling: %" PRId64 " cells a side, one group, tolerance %g; acceleration "
               "combines %d iterates; the counts repeat, so each is from one run",
               options.size, tolerance, histories[0]);
    free(expected);
    check(sluice_flow_destroy(flow));
    problem_destroy(problem);
    return 0;
}
