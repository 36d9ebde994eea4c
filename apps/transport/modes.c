/* The three kinds of problem: a fixed source, an eigenvalue, and steps in time. */
#include "iterate.h"
#include "iteration.h"

#include <math.h>

/* Enough to tell whether a chain reaction dies out. */
#define CHECK_TOLERANCE 1e-6

static bool fissions(const struct problem *problem)
{
    for (int index = 0; index < problem->material_count; index++)
        for (int group = 0; group < problem->groups; group++)
            if (problem->materials[index].nu_fission[group] > 0)
                return true;
    return false;
}

static bool loses_particles(const struct problem *problem)
{
    bool loses = problem->mode == MODE_TIME;
    for (int axis = 0; axis < AXES; axis++)
        loses |= !problem->reflects[axis][LOW] || !problem->reflects[axis][HIGH];
    for (int index = 0; index < problem->material_count; index++) {
        const struct material *material = &problem->materials[index];
        for (int group = 0; group < problem->groups; group++)
            loses |=
                absorption_of(material, problem->groups, group) > 1e-14 * material->total[group];
    }
    return loses;
}

static double cell_volume(const struct problem *problem)
{
    double volume = 1;
    for (int axis = 0; axis < AXES; axis++)
        volume *= problem->size[axis] / (double)problem->cells[axis];
    return volume;
}

static void guess_from(struct solver *solver, const struct iterate *iterate, double factor)
{
    iterate_combine(solver, &solver->guess, 1, &iterate, &factor);
}

/* Add an iteration to the outcome. `scale` turns its sums into particles. */
static void account(const struct iteration *iteration, double scale, struct outcome *outcome)
{
    const double *sums = iteration->sums;
    const double error = iteration->balance_error;
    outcome->iterations += iteration->sweeps;
    outcome->sweeps += iteration->sweeps;
    outcome->residual = iteration->residual;
    outcome->negative_fluxes = (int64_t)sums[SUM_NEGATIVES];
    outcome->least_flux = sums[SUM_LEAST];
    outcome->balance = (struct balance){
        .source = scale * sums[SUM_SOURCE],
        .fission = scale * sums[SUM_EMISSION] / (iteration->seeks_k ? iteration->k : 1),
        .absorption = scale * sums[SUM_ABSORPTION],
        .leakage = scale * sums[SUM_LEAKAGE],
        .stored = scale * sums[SUM_POPULATION],
        .released = scale * iteration->released,
        .error = fabs(error) > fabs(outcome->balance.error) ? error : outcome->balance.error};
}

static sluice_status find_k(struct solver *solver, double tolerance, struct iteration *iteration)
{
    *iteration = (struct iteration){.seeks_k = true, .tolerance = tolerance, .k = 1};
    const sluice_status status = iterate_tally(solver, &solver->ones, iteration->sums);
    if (status)
        return status;
    guess_from(solver, &solver->ones, 1 / iteration->sums[SUM_PRODUCTION]);
    iterate_discard(solver, &solver->ones);
    return iteration_run(solver, iteration);
}

static sluice_status solve_eigenvalue(struct solver *solver, struct outcome *outcome)
{
    struct iteration iteration;
    const sluice_status status = find_k(solver, solver->problem->tolerance, &iteration);
    if (status)
        return status;
    const double scale = 1 / iteration.sums[SUM_PRODUCTION];
    const double flux_scale = scale / cell_volume(solver->problem);
    account(&iteration, scale, outcome);
    outcome->k_eff = iteration.k;
    outcome->least_flux *= flux_scale;
    guess_from(solver, solver->result, flux_scale);
    solver->result = &solver->guess;
    return SLUICE_OK;
}

/* The equations of a supercritical system have a solution too, but it is no flux. */
static sluice_status check_subcritical(struct solver *solver, struct outcome *outcome)
{
    const struct problem *problem = solver->problem;
    struct iteration iteration;
    const sluice_status status = find_k(solver, CHECK_TOLERANCE, &iteration);
    if (status)
        return sluice_fail(status, "in the check of criticality, %s", sluice_error_message());
    outcome->sweeps += iteration.sweeps;
    if (problem->mode != MODE_TIME)
        outcome->k_eff = iteration.k;
    if (iteration.k < 1 - CHECK_TOLERANCE)
        return SLUICE_OK;
    if (problem->mode == MODE_TIME)
        return sluice_fail(STATUS_NO_SOLUTION,
                           "the system is supercritical, and grows too fast for a time step of %g "
                           "(k within a step is %.6f); shorten dt",
                           problem->dt, iteration.k);
    return sluice_fail(STATUS_NO_SOLUTION,
                       "the system is %s (k = %.6f), so a fixed source has no steady flux; use the "
                       "mode \"eigenvalue\" or \"time\"",
                       iteration.k > 1 + CHECK_TOLERANCE ? "supercritical" : "critical",
                       iteration.k);
}

static sluice_status solve_for_source(struct solver *solver, struct iteration *iteration,
                                      struct outcome *outcome)
{
    const sluice_status status = iteration_run(solver, iteration);
    if (status)
        return status;
    if (iteration->sums[SUM_COLLISIONS] < 0)
        return sluice_fail(
            STATUS_NO_SOLUTION,
            "the system is supercritical by scattering alone, which makes more "
            "particles than are lost; check that each row of scatter is within total");
    account(iteration, cell_volume(solver->problem), outcome);
    return SLUICE_OK;
}

static const struct pass with_sources = {.source_factor = 1, .fission_factor = 1};

/*
 * Store the angular flux of the step that has ended, and return the next step's pass. Unless the
 * fix-up makes it nonlinear, one sweep finds all that the sources give, and the iterations then
 * need no angular flux.
 */
static struct pass begin_step(struct solver *solver, bool has_angular, struct outcome *outcome)
{
    struct pass pass = with_sources;
    pass.guess = &solver->guess;
    pass.image = &solver->start;
    pass.reads_angular = has_angular;
    pass.writes_angular = true;
    sweep_submit(solver, &pass);
    outcome->sweeps++;

    pass.reads_angular = true;
    pass.writes_angular = false;
    if (!solver->problem->fixup) {
        iterate_discard(solver, &solver->guess);
        sweep_submit(solver, &pass);
        outcome->sweeps++;
        pass = (struct pass){.start = &solver->start, .fission_factor = 1};
    }
    guess_from(solver, solver->result, 1);
    return pass;
}

static sluice_status solve_with_source(struct solver *solver, struct outcome *outcome)
{
    const struct problem *problem = solver->problem;
    const bool has_time = problem->mode == MODE_TIME;
    sluice_status status = fissions(problem) ? check_subcritical(solver, outcome) : SLUICE_OK;
    iterate_discard(solver, &solver->guess);
    struct iteration iteration = {
        .pass = with_sources, .tolerance = problem->tolerance, .step = has_time};
    if (!status)
        status = solve_for_source(solver, &iteration, outcome);
    for (int64_t step = 2; !status && has_time && step <= problem->steps; step++) {
        const double released = iteration.sums[SUM_POPULATION];
        iteration = (struct iteration){.pass = begin_step(solver, step > 2, outcome),
                                       .tolerance = problem->tolerance,
                                       .step = step,
                                       .released = released};
        status = solve_for_source(solver, &iteration, outcome);
    }
    return status;
}

sluice_status solver_run(struct solver *solver, struct outcome *outcome)
{
    *outcome = (struct outcome){.k_eff = NAN};
    if (!loses_particles(solver->problem))
        return sluice_fail(STATUS_NO_SOLUTION, "every face reflects and nothing absorbs, so the "
                                               "particles pile up and there is no steady flux");
    const sluice_status status = solver->problem->mode == MODE_EIGENVALUE
                                     ? solve_eigenvalue(solver, outcome)
                                     : solve_with_source(solver, outcome);
    return status ? status : sluice_wait(solver->flow);
}

void solver_submit_sweep(struct solver *solver)
{
    struct pass pass = with_sources;
    pass.guess = solver->result;
    pass.image = solver->result =
        solver->result == &solver->guess ? &solver->start : &solver->guess;
    pass.writes_angular = solver->problem->mode == MODE_TIME;
    pass.reads_angular = pass.writes_angular && solver->plain_sweeps++;
    sweep_submit(solver, &pass);
}
