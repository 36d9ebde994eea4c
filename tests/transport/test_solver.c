/* The solver against a plain one, on real threads or GPUs and on simulated ranks. */
#include "base/random.h"
#include "sim/sim.h"
#include "solver.h"
#include "support/expect.h"
#include "support/test.h"
#include "transport/random_problem.h"
#include "transport/reference.h"

#include <math.h>
#include <stdio.h>

enum { TILE_BYTES = 1 << 14 };

struct trial {
    const struct problem *problem;
    struct solver_options options;
    const double *expected; /* or NULL */
    struct outcome outcome;
};

static int rounds(int usual)
{
    const char *factor = getenv("SLUICE_TEST_ROUNDS");
    return usual * (factor ? (int)strtol(factor, NULL, 10) : 1);
}

static sluice_status compare_flux(sluice_flow *flow, struct solver *solver,
                                  const struct trial *trial)
{
    const int64_t *cells = trial->problem->cells;
    const int groups = trial->problem->groups;
    double largest = 0;
    for (int64_t at = 0; at < problem_cell_count(trial->problem) * groups; at++)
        largest = fmax(largest, trial->expected[at]);

    for (int64_t block = 0; block < solver_describe(solver)->blocks; block++) {
        double *found = malloc(TILE_BYTES);
        const struct box box = solver_box(solver, block);
        const int64_t *sides = box.cells;
        bool agrees = found && !sluice_read(flow, solver_flux(solver), 0, block, found, TILE_BYTES);
        for (int64_t at = 0; agrees && at < sides[0] * sides[1] * sides[2] * groups; at++) {
            const int64_t x = box.first[0] + at % sides[0];
            const int64_t y = box.first[1] + at / sides[0] % sides[1];
            const int64_t z = box.first[2] + at / sides[0] / sides[1] % sides[2];
            const int64_t group = at / sides[0] / sides[1] / sides[2];
            const double expected =
                trial->expected[x + cells[0] * (y + cells[1] * (z + cells[2] * group))];
            agrees = fabs(found[at] - expected) <= 1e-10 * largest;
        }
        free(found);
        EXPECT(agrees);
    }
    return SLUICE_OK;
}

static sluice_status solve(sluice_flow *flow, void *context)
{
    struct trial *trial = context;
    struct solver *solver = NULL;
    struct outcome outcome = {0};
    sluice_status status = solver_create(flow, trial->problem, &trial->options, &solver);
    if (!status)
        status = solver_run(solver, &outcome);
    if (!status && trial->expected)
        status = compare_flux(flow, solver, trial);
    char message[512];
    snprintf(message, sizeof message, "%s", sluice_error_message());
    trial->outcome = outcome;
    solver_destroy(solver);
    return status ? sluice_fail(status, "%s", message) : SLUICE_OK;
}

static sluice_status solve_here(struct trial *trial, const char *const settings[])
{
    sluice_flow *flow = NULL;
    assert_ok(sluice_flow_create(settings, &flow));
    const sluice_status status = solve(flow, trial);
    char message[512];
    snprintf(message, sizeof message, "%s", sluice_error_message());
    sluice_flow_destroy(flow);
    return status ? sluice_fail(status, "%s", message) : SLUICE_OK;
}

static void check_outcome(const struct trial *trial, double k)
{
    const struct balance *b = &trial->outcome.balance;
    const double gains = b->source + b->fission + b->released;
    assert_below(fabs(gains - b->absorption - b->leakage - b->stored), 2e-12 * gains);
    if (trial->problem->mode == MODE_EIGENVALUE)
        assert_below(fabs(trial->outcome.k_eff - k), 1e-10 * k);
    if (trial->problem->fixup)
        assert_int_equal(trial->outcome.negative_fluxes, 0);
}

/* `ranks` is 0 for this process's own cores and GPUs. */
static void check_random_problem(uint64_t seed, int ranks)
{
    struct random_problem made;
    random_problem_make(seed, &made);
    double k = 0;
    double *expected = reference_solve(&made.problem, &k);
    uint64_t random = ~seed;
    struct trial trial = {.problem = &made.problem,
                          .options = {.coupling = (enum coupling) !random_below(&random, 3),
                                      .block_side = 2 + random_below(&random, 5),
                                      .domains = random_below(&random, 2) * 4},
                          .expected = expected};
    struct sim_machine machine = sim_machine_of(ranks, seed);
    if (random_below(&random, 2))
        machine.host_bytes = (16 + random_below(&random, 100)) << 10;
    const sluice_status status =
        ranks ? sim_run(&machine, NULL, solve, &trial, NULL) : solve_here(&trial, NULL);
    free(expected);
    require(!status, "seed %d: %s", (int)seed, sluice_error_message());
    check_outcome(&trial, k);
}

static void random_problems_match_a_plain_solver(void **state)
{
    (void)state;
    for (int seed = 0; seed < rounds(getenv("CUDA_DOUBLE_GPUS") ? 6 : 24); seed++)
        check_random_problem((uint64_t)seed, 0);
}

static void simulated_ranks_match_it_in_any_budget(void **state)
{
    (void)state;
    for (int seed = 0; seed < rounds(12); seed++)
        check_random_problem(1000 + (uint64_t)seed, 1 + seed * 5 % 13);
}

static struct problem *parsed(const char *text)
{
    struct problem *problem = NULL;
    assert_ok(problem_parse(text, "the test", &problem));
    return problem;
}

static const char thick_cube[] =
    "{\"grid\": {\"size\": [40, 40, 40], \"cells\": [20, 20, 20]},"
    " \"materials\": {\"m\": {\"total\": [1], \"scatter\": [[0.99]], \"source\": [1]}},"
    " \"regions\": [{\"material\": \"m\", \"box\": [0, 40, 0, 40, 0, 40]}],"
    " \"reflect\": [\"x-\", \"y-\", \"z-\"], \"angles\": {\"polar\": 4, \"azimuthal\": 8},"
    " \"tolerance\": 1e-6}";

static void simulated_ranks_need_the_same_few_sweeps(void **state)
{
    (void)state;
    struct problem *problem = parsed(thick_cube);
    struct trial alone = {.problem = problem};
    struct trial spread = {.problem = problem};
    struct trial lagged = {.problem = problem, .options.coupling = COUPLING_JACOBI};
    const struct sim_machine machines[] = {sim_machine_of(1, 1), sim_machine_of(8, 1)};
    assert_ok(sim_run(&machines[0], NULL, solve, &alone, NULL));
    assert_ok(sim_run(&machines[1], NULL, solve, &spread, NULL));
    assert_ok(sim_run(&machines[1], NULL, solve, &lagged, NULL));
    assert_below(alone.outcome.iterations, 80); /* plain iteration would take over 1,000 */
    assert_int_equal(spread.outcome.iterations, alone.outcome.iterations);
    assert_below(alone.outcome.iterations, lagged.outcome.iterations);
    problem_destroy(problem);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_problems_match_a_plain_solver),
        cmocka_unit_test(simulated_ranks_match_it_in_any_budget),
        cmocka_unit_test(simulated_ranks_need_the_same_few_sweeps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
