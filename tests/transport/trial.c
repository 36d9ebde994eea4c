#include "transport/trial.h"

#include "base/random.h"
#include "support/expect.h"
#include "support/test.h"
#include "transport/reference.h"

#include <math.h>
#include <stdio.h>

static int64_t flux_count(const struct problem *problem)
{
    return problem_cell_count(problem) * problem->groups;
}

static sluice_status read_flux(sluice_flow *flow, struct solver *solver,
                               const struct problem *problem, double *flux)
{
    const int64_t *cells = problem->cells;
    const size_t bytes = (1 + AXES) * (size_t)flux_count(problem) * sizeof *flux; /* with faces */
    double *tile = malloc(bytes);
    EXPECT(tile);
    sluice_status status = SLUICE_OK;
    for (int64_t block = 0; !status && block < solver_describe(solver)->blocks; block++) {
        const struct box box = solver_box(solver, block);
        const int64_t *sides = box.cells;
        status = sluice_read(flow, solver_flux(solver), 0, block, tile, bytes);
        for (int64_t at = 0; !status && at < sides[0] * sides[1] * sides[2] * problem->groups;
             at++) {
            const int64_t x = box.first[0] + at % sides[0];
            const int64_t y = box.first[1] + at / sides[0] % sides[1];
            const int64_t z = box.first[2] + at / sides[0] / sides[1] % sides[2];
            const int64_t group = at / sides[0] / sides[1] / sides[2];
            flux[x + cells[0] * (y + cells[1] * (z + cells[2] * group))] = tile[at];
        }
    }
    free(tile);
    return status;
}

static sluice_status compare_flux(sluice_flow *flow, struct solver *solver,
                                  const struct trial *trial)
{
    const int64_t count = flux_count(trial->problem);
    EXPECT(count > 0);
    double largest = 0;
    for (int64_t at = 0; at < count; at++)
        largest = fmax(largest, trial->expected[at]);

    double *found = calloc((size_t)count, sizeof *found);
    EXPECT(found);
    sluice_status status = read_flux(flow, solver, trial->problem, found);
    for (int64_t at = 0; !status && at < count; at++)
        if (!(fabs(found[at] - trial->expected[at]) <= 1e-10 * largest))
            status = sluice_fail(SLUICE_EINVAL, "flux %d is %.15g, and not %.15g", (int)at,
                                 found[at], trial->expected[at]);
    free(found);
    return status;
}

sluice_status trial_solve(sluice_flow *flow, void *context)
{
    struct trial *trial = context;
    struct solver *solver = NULL;
    struct outcome outcome = {0};
    sluice_status status = solver_create(flow, trial->problem, &trial->options, &solver);
    if (!status)
        status = solver_run(solver, &outcome);
    if (!status && trial->found)
        status = read_flux(flow, solver, trial->problem, trial->found);
    if (!status && trial->expected)
        status = compare_flux(flow, solver, trial);
    char message[512];
    snprintf(message, sizeof message, "%s", sluice_error_message());
    trial->outcome = outcome;
    solver_destroy(solver);
    return status ? sluice_fail(status, "%s", message) : SLUICE_OK;
}

sluice_status trial_solve_here(struct trial *trial, const char *const settings[])
{
    sluice_flow *flow = NULL;
    assert_ok(sluice_flow_create(settings, &flow));
    const sluice_status status = trial_solve(flow, trial);
    char message[512];
    snprintf(message, sizeof message, "%s", sluice_error_message());
    sluice_flow_destroy(flow);
    return status ? sluice_fail(status, "%s", message) : SLUICE_OK;
}

void trial_check(const struct trial *trial)
{
    const struct balance *b = &trial->outcome.balance;
    const double gains = b->source + b->fission + b->released;
    assert_below(fabs(gains - b->absorption - b->leakage - b->stored), 2e-12 * gains);
    if (trial->problem->mode == MODE_EIGENVALUE)
        assert_below(fabs(trial->outcome.k_eff - trial->k), 1e-10 * trial->k);
    if (trial->problem->fixup)
        assert_int_equal(trial->outcome.negative_fluxes, 0);
}

static bool has_negative(const struct problem *problem, const double *flux)
{
    for (int64_t at = 0; at < flux_count(problem); at++)
        if (flux[at] < 0)
            return true;
    return false;
}

bool trial_make_random(uint64_t seed, struct random_problem *made, struct trial *out)
{
    random_problem_make(seed, made);
    uint64_t random = ~seed;
    *out = (struct trial){.problem = &made->problem};
    out->options.coupling = random_below(&random, 3) ? COUPLING_PIPELINE : COUPLING_JACOBI;
    out->options.block_side = 2 + random_below(&random, 5);
    out->options.domains = random_below(&random, 2) * 4;
    out->expected = reference_solve(&made->problem, &out->k);
    if (made->problem.mode != MODE_EIGENVALUE || !has_negative(&made->problem, out->expected))
        return true;
    free(out->expected);
    return false;
}
