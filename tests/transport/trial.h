/* Running the solver in a test's own process, and comparing its flux with a known one. */
#ifndef SLUICE_TESTS_TRANSPORT_TRIAL_H
#define SLUICE_TESTS_TRANSPORT_TRIAL_H

#include "solver.h"
#include "transport/random_problem.h"

/* Fluxes have the shape (groups, z, y, x), and either may be NULL. */
struct trial {
    const struct problem *problem;
    struct solver_options options;
    double *expected, k;
    double *found;
    struct outcome outcome;
};

/*
 * With the answer of the plain solver; free `expected`. False, with nothing to free, if the cells
 * are too coarse for a fundamental mode.
 */
bool trial_make_random(uint64_t seed, struct random_problem *made, struct trial *out);

/* It fails if the flux is not the expected one. The context is the trial. */
sluice_status trial_solve(sluice_flow *flow, void *context);

/* On a new flow of one rank. */
sluice_status trial_solve_here(struct trial *trial, const char *const settings[]);

/* Assert the balance, k, and the effect of the fix-up. */
void trial_check(const struct trial *trial);

#endif
