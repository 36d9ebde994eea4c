/* The solver against a plain one, on real threads or GPUs and on simulated ranks. */
#include "base/random.h"
#include "sim/sim.h"
#include "support/test.h"
#include "transport/reference.h"
#include "transport/texts.h"
#include "transport/trial.h"

#include <math.h>
#include <stdio.h>

/* The sanitizers slow the plain solver, and make each switch between simulated ranks dear. */
#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__)
enum { RANDOM_PROBLEMS = 6, SIMULATED_PROBLEMS = 2 };
#else
enum { RANDOM_PROBLEMS = 24, SIMULATED_PROBLEMS = 12 };
#endif

static const char *const one_core[] = {"threads=1", "gpus=0", NULL};

static int rounds(int usual)
{
    const char *factor = getenv("SLUICE_TEST_ROUNDS");
    return usual * (factor ? (int)strtol(factor, NULL, 10) : 1);
}

/* `ranks` is 0 for this process's own cores. */
static void check_random_problem(uint64_t seed, int ranks)
{
    struct random_problem made;
    struct trial trial;
    if (!trial_make_random(seed, &made, &trial))
        return;
    uint64_t random = seed * 7;
    struct sim_machine machine = sim_machine_of(ranks, seed);
    if (random_below(&random, 2))
        machine.host_bytes = (16 + random_below(&random, 100)) << 10;
    const sluice_status status =
        ranks ? sim_run(&machine, NULL, trial_solve, &trial, NULL) : trial_solve_here(&trial, NULL);
    require(!status, "seed %d: %s", (int)seed, sluice_error_message());
    trial_check(&trial);
    free(trial.expected);
}

static void random_problems_match_a_plain_solver(void **state)
{
    (void)state;
    for (int seed = 0; seed < rounds(RANDOM_PROBLEMS); seed++)
        check_random_problem((uint64_t)seed, 0);
}

static void simulated_ranks_match_it_in_any_budget(void **state)
{
    (void)state;
    for (int seed = 0; seed < rounds(SIMULATED_PROBLEMS); seed++)
        check_random_problem(1000 + (uint64_t)seed, 1 + seed * 5 % 13);
}

static struct problem *parsed(const char *text)
{
    struct problem *problem = NULL;
    char *json = with_double_quotes(text);
    assert_ok(problem_parse(json, "the test", &problem));
    free(json);
    return problem;
}

static const char thick_cube[] =
    "{'grid': {'size': [40, 40, 40], 'cells': [20, 20, 20]},"
    " 'materials': {'m': {'total': [1], 'scatter': [[0.99]], 'source': [1]}},"
    " 'regions': [{'material': 'm', 'box': [0, 40, 0, 40, 0, 40]}],"
    " 'reflect': ['x-', 'y-', 'z-'], 'angles': {'polar': 4, 'azimuthal': 8},"
    " 'tolerance': 1e-6}";

static void simulated_ranks_need_the_same_few_sweeps(void **state)
{
    (void)state;
    struct problem *problem = parsed(thick_cube);
    struct trial alone = {.problem = problem};
    struct trial spread = {.problem = problem};
    struct trial lagged = {.problem = problem, .options.coupling = COUPLING_JACOBI};
    const struct sim_machine machines[] = {sim_machine_of(1, 1), sim_machine_of(8, 1)};
    assert_ok(sim_run(&machines[0], NULL, trial_solve, &alone, NULL));
    assert_ok(sim_run(&machines[1], NULL, trial_solve, &spread, NULL));
    assert_ok(sim_run(&machines[1], NULL, trial_solve, &lagged, NULL));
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
        assert_ok(trial_solve_here(&fast, one_core));
        problem->history = 1;
        assert_ok(trial_solve_here(&plain, one_core));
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
    assert_ok(trial_solve_here(&trial, one_core));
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
    assert_ok(trial_solve_here(&trial, one_core));
    trial_check(&trial);
    free(expected);
    problem_destroy(problem);
}

/* Groups 1 and 2 absorb nothing, but scatter up. The flux is that of an infinite medium. */
static void a_group_may_lose_its_particles_through_others(void **state)
{
    (void)state;
    struct problem *problem =
        slab(1,
             "'m': {'total': [1, 1, 1], 'scatter': [[0, 0, 0.5], [0.25, 0.75, 0], [0, 0.5, 0.5]],"
             " 'source': [1, 0, 0]}",
             LAYER("m", "0", "1"), ", 'z-', 'z+'], 'tolerance': 1e-13");
    double expected[] = {2, 2, 4, 4, 2, 2};
    assert_ok(
        trial_solve_here(&(struct trial){.problem = problem, .expected = expected}, one_core));
    problem_destroy(problem);
}

static void a_short_time_step_needs_no_k(void **state)
{
    (void)state;
    struct problem *problem = slab(
        50, "'m': {'total': [1], 'nu_fission': [2], 'chi': [1], 'source': [1]}",
        LAYER("m", "0", "50"), "], 'mode': 'time', 'time': {'steps': 1, 'dt': 0.01, 'speed': [1]}");
    struct trial trial = {.problem = problem};
    assert_ok(trial_solve_here(&trial, one_core));
    assert_int_equal(trial.outcome.sweeps, trial.outcome.iterations);
    problem_destroy(problem);
}

static void a_closed_box_takes_tens_of_sweeps(void **state)
{
    (void)state;
    struct problem *problem =
        parsed("{'grid': {'size': [10, 10, 10], 'cells': [10, 10, 10]},"
               " 'materials': {'dark': {'total': [1], 'scatter': [[0.99]]},"
               "               'lit': {'total': [1], 'scatter': [[0.99]], 'source': [1]}},"
               " 'regions': [{'material': 'dark', 'box': [0, 10, 0, 10, 0, 10]},"
               "             {'material': 'lit', 'box': [0, 4, 0, 3, 0, 6]}],"
               " 'reflect': ['x-', 'x+', 'y-', 'y+', 'z-', 'z+'], 'angles': {'polar': 4, "
               "'azimuthal': 8}}");
    struct trial trial = {.problem = problem};
    assert_ok(trial_solve_here(&trial, one_core));
    assert_below(trial.outcome.sweeps, 100);
    assert_below(fabs(trial.outcome.balance.absorption - 72), 72e-8);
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
        {"'total': [1, 1, 1], 'scatter': [[0.2, 0.3, 0], [0, 0, 1], [0, 1, 0]], 'source': [1, 0, "
         "0]",
         ", 'z-', 'z+']", "nothing absorbs in group 1"},
        {"'total': [1, 0], 'nu_fission': [1, 0], 'chi': [1, 0]",
         ", 'z-', 'z+'], 'mode': 'eigenvalue'", "nothing absorbs in group 1"},
        {"'total': [1], 'nu_fission': [1.999], 'chi': [1], 'source': [1]",
         ", 'z-', 'z+'], 'mode': 'time', 'time': {'steps': 99, 'dt': 1, 'speed': [1]}",
         "overflows in time step 52 of 99"},
        {"'total': [1, 1], 'scatter': [[0, 0.5], [0, 0]], 'nu_fission': [1, 0], 'chi': [0, 1]",
         "], 'mode': 'eigenvalue'", "k is 0"},
        {"'total': [1], 'scatter': [[0.99]], 'source': [1]", "], 'max_iterations': 3",
         "no convergence in 3 iterations"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char material[256];
        snprintf(material, sizeof material, "'m': {%s}", cases[i][0]);
        struct problem *problem = slab(10, material, LAYER("m", "0", "10"), cases[i][1]);
        assert_fails(trial_solve_here(&(struct trial){.problem = problem}, one_core),
                     STATUS_NO_SOLUTION, cases[i][2]);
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
        cmocka_unit_test(a_group_may_lose_its_particles_through_others),
        cmocka_unit_test(a_short_time_step_needs_no_k),
        cmocka_unit_test(a_closed_box_takes_tens_of_sweeps),
        cmocka_unit_test(problems_without_a_solution_say_why),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
