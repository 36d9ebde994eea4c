/*
 * The accelerated iteration converges to some mode, which in a loosely coupled system need not be
 * the one of the largest k. So each is checked: with slightly less fission the system must be
 * subcritical, and then its response to a source everywhere is positive everywhere. Where it is
 * negative, a mode of larger k lives, and the search goes on from there.
 */
#include "criticality.h"

#include "iterate.h"

#include <math.h>

/* No k lies more than this above the one that is found. */
#define MARGIN 1e-4
/* The residual must not cancel the source of a cell, or on a large grid that of a small lump. */
#define CELL_RESIDUAL 0.5
#define SOURCE_RESIDUAL 1e-3

static sluice_status search_from(struct solver *solver, const struct iterate *start,
                                 struct iteration *iteration)
{
    const sluice_status status = iterate_tally(solver, start, iteration->sums);
    if (status)
        return status;
    iterate_scale(solver, &solver->guess, start, 1 / iteration->sums[SUM_PRODUCTION]);
    return iteration_run(solver, iteration);
}

/* The solver's result becomes the response. */
static sluice_status respond(struct solver *solver, double k, struct iteration *check)
{
    const double fluxes = (double)problem_cell_count(solver->problem) * solver->problem->groups;
    *check = (struct iteration){
        .pass = {.start = &solver->ones, .fission_factor = 1 / (k * (1 + MARGIN))},
        .enough = fmax(CELL_RESIDUAL, SOURCE_RESIDUAL * sqrt(fluxes))};
    iterate_discard(solver, &solver->guess);
    return iteration_run(solver, check);
}

/* A sweep with the fix-up keeps only what is positive in the negated response. */
static sluice_status search_where_negative(struct solver *solver, struct iteration *iteration)
{
    const struct pass pass = {.guess = &solver->guess,
                              .image = &solver->images[0],
                              .fission_factor = 1 / iteration->k,
                              .fixup = true};
    iterate_scale(solver, &solver->guess, solver->result, -1);
    sweep_submit(solver, &pass);
    return search_from(solver, pass.image, iteration);
}

/* The mode so far is in the solver's `start`. */
static sluice_status check_mode(struct solver *solver, struct criticality *best, bool *is_final)
{
    struct iteration check;
    sluice_status status = respond(solver, best->iteration.k, &check);
    best->checking_sweeps += check.sweeps;
    *is_final = true;
    if (!status && check.sums[SUM_NEGATIVE_PRODUCTION] <= 0)
        return SLUICE_OK;

    struct iteration other = best->iteration;
    other.sweeps = 0;
    if (!status) {
        status = search_where_negative(solver, &other);
        best->checking_sweeps++;
    }
    other.sweeps = best->iteration.sweeps += other.sweeps;
    *is_final = best->is_doubtful = status || other.k <= best->iteration.k * (1 + MARGIN / 2);
    if (!*is_final)
        best->iteration = other;
    return status == STATUS_NO_SOLUTION ? SLUICE_OK : status;
}

sluice_status criticality_find(struct solver *solver, double tolerance, struct criticality *out)
{
    *out = (struct criticality){.iteration = {.seeks_k = true, .tolerance = tolerance, .k = 1}};
    sluice_status status = search_from(solver, &solver->ones, &out->iteration);
    for (bool is_final = false; !status && !is_final;) {
        iterate_scale(solver, &solver->start, solver->result,
                      1 / out->iteration.sums[SUM_PRODUCTION]);
        is_final = solver->problem->history == 1; /* plain iteration finds the largest k */
        if (!is_final)
            status = check_mode(solver, out, &is_final);
    }
    if (status) /* a task that runs at its submit would clear the message */
        return status;
    iterate_scale(solver, &solver->guess, &solver->start, 1);
    iterate_discard(solver, &solver->ones);
    return SLUICE_OK;
}

sluice_status criticality_fix_up(struct solver *solver, double tolerance, struct criticality *mode)
{
    struct iteration fixed = {
        .pass.fixup = true, .seeks_k = true, .tolerance = tolerance, .k = mode->iteration.k};
    const sluice_status status = iteration_run(solver, &fixed);
    if (status)
        return status;
    iterate_scale(solver, &solver->guess, solver->result, 1 / fixed.sums[SUM_PRODUCTION]);
    fixed.sweeps += mode->iteration.sweeps;
    mode->iteration = fixed;
    return SLUICE_OK;
}
