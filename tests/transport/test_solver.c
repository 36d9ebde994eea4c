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

static const char *const one_core[] = {"threads=1", "gpus=0", NULL};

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

static bool has_negative(const struct problem *problem, const double *flux)
{
    for (int64_t at = 0; at < problem_cell_count(problem) * problem->groups; at++)
        if (flux[at] < 0)
            return true;
    return false;
}

/* `ranks` is 0 for this process's own cores and GPUs. */
static void check_random_problem(uint64_t seed, int ranks)
{
    struct random_problem made;
    random_problem_make(seed, &made);
    double k = 0;
    double *expected = reference_solve(&made.problem, &k);
    if (made.problem.mode == MODE_EIGENVALUE && has_negative(&made.problem, expected)) {
        free(expected); /* these cells are too coarse for a fundamental mode */
        return;
    }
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

/* A slab of `length` in cells of 0.5, with these materials, regions and further keys. */
static struct problem *slab(int length, const char *materials, const char *regions,
                            const char *more)
{
    char text[2048];
    snprintf(text, sizeof text,
             "{'grid': {'size': [1, 1, %d], 'cells': [1, 1, %d]}, 'materials': {%s},"
             " 'regions': [%s], 'reflect': ['x-', 'x+', 'y-', 'y+'%s}",
             length, 2 * length, materials, regions, more);
    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    return parsed(text);
}

#define LAYER(name, from, to) "{'material': '" name "', 'box': [0, 1, 0, 1, " from ", " to "]}"

/* A wide core, and far from it a thin one whose k may be larger. */
static void the_largest_k_is_found_in_a_loosely_coupled_system(void **state)
{
    (void)state;
    for (int step = 0; step < 8; step++) {
        char materials[512];
        snprintf(materials, sizeof materials,
                 "'wide': {'total': [1], 'scatter': [[0.9]], 'nu_fission': [0.1], 'chi': [1]},"
                 "'thin': {'total': [1], 'scatter': [[0.9]], 'nu_fission': [%g], 'chi': [1]},"
                 "'water': {'total': [1], 'scatter': [[0.8]]}",
                 0.18 + 0.02 * step);
        struct problem *problem = slab(
            85, materials,
            LAYER("water", "0", "85") "," LAYER("wide", "0", "55") "," LAYER("thin", "77", "80"),
            "], 'mode': 'eigenvalue', 'max_iterations': 100000");
        struct trial fast = {.problem = problem};
        struct trial plain = {.problem = problem};
        assert_ok(solve_here(&fast, one_core));
        problem->history = 1;
        assert_ok(solve_here(&plain, one_core));
        assert_below(fabs(fast.outcome.k_eff - plain.outcome.k_eff), 1e-5);
        assert_false(fast.outcome.k_is_doubtful);
        problem_destroy(problem);
    }
}

static void negative_fluxes_are_counted_and_fixed_up(void **state)
{
    (void)state;
    struct problem *problem =
        slab(10, "'lit': {'total': [1], 'source': [1]}, 'dark': {'total': [30]}",
             LAYER("dark", "0", "10") "," LAYER("lit", "0", "2"), "]");
    double k = 0;
    problem->polar = 6;
    double *expected = reference_solve(problem, &k);
    struct trial trial = {.problem = problem, .expected = expected};
    assert_ok(solve_here(&trial, one_core));
    int64_t negatives = 0;
    double least = 0;
    for (int cell = 0; cell < 20; cell++) {
        negatives += expected[cell] < 0;
        least = fmin(least, expected[cell]);
    }
    assert_true(negatives > 0 && trial.outcome.negative_fluxes == negatives);
    assert_below(fabs(trial.outcome.least_flux - least), 1e-12);
    assert_below(trial.outcome.flux_noise, -least);

    problem->fixup = true;
    trial.expected = NULL;
    assert_ok(solve_here(&trial, one_core));
    check_outcome(&trial, k);
    free(expected);
    problem_destroy(problem);
}

static void problems_without_a_solution_say_why(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"'total': [1], 'scatter': [[0.9]], 'nu_fission': [0.2], 'chi': [1], 'source': [1]",
         ", 'z-', 'z+']", "supercritical (k = 2.0000"},
        {"'total': [1], 'scatter': [[0.9]], 'nu_fission': [0.1], 'chi': [1], 'source': [1]",
         ", 'z-', 'z+']", "is critical (k = 1.0000"},
        {"'total': [1], 'scatter': [[0.5]], 'nu_fission': [2], 'chi': [1], 'source': [1]",
         "], 'mode': 'time', 'time': {'steps': 2, 'dt': 10, 'speed': [1]}", "shorten dt"},
        {"'total': [1], 'scatter': [[1.1]], 'source': [1]", "]", "by scattering alone"},
        {"'total': [1], 'scatter': [[1]], 'source': [1]", ", 'z-', 'z+']", "nothing absorbs"},
        {"'total': [1, 1], 'scatter': [[0, 0.5], [0, 0]], 'nu_fission': [1, 0], 'chi': [0, 1]",
         "], 'mode': 'eigenvalue'", "k is 0"},
        {"'total': [1], 'scatter': [[0.99]], 'source': [1]", "], 'max_iterations': 3",
         "no convergence in 3 iterations"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char material[256];
        snprintf(material, sizeof material, "'m': {%s}", cases[i][0]);
        struct problem *problem = slab(10, material, LAYER("m", "0", "10"), cases[i][1]);
        assert_fails(solve_here(&(struct trial){.problem = problem}, one_core), STATUS_NO_SOLUTION,
                     cases[i][2]);
        problem_destroy(problem);
    }
}

int main(int argc, char **argv)
{
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_problems_match_a_plain_solver),
        cmocka_unit_test(simulated_ranks_match_it_in_any_budget),
        cmocka_unit_test(simulated_ranks_need_the_same_few_sweeps),
        cmocka_unit_test(the_largest_k_is_found_in_a_loosely_coupled_system),
        cmocka_unit_test(negative_fluxes_are_counted_and_fixed_up),
        cmocka_unit_test(problems_without_a_solution_say_why),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
