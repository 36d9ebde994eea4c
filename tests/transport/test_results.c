/* What `sluice transport` reports, and the problems that it refuses. */
#include "transport/fluxes.h"

#include <math.h>

/* Its k is 0.8 if all faces reflect, and it has a volume of 60. */
static const char block[] =
    "{'grid': {'size': [5, 4, 3], 'cells': [5, 4, 6]},"
    " 'materials': {'m': {'total': [1], 'scatter': [[0.75]], 'source': [2], 'nu_fission': [0.2],"
    "                     'chi': [1]}},"
    " 'regions': [{'material': 'm', 'box': [0, 5, 0, 4, 0, 3]}],"
    " 'angles': {'polar': 4, 'azimuthal': 8}}";

#define CLOSED "'reflect': ['x-', 'x+', 'y-', 'y+', 'z-', 'z+']"

#define assert_near(value, expected, share) assert_below(fabs((value) / (expected)-1), share)

static void save_block(const char *changes)
{
    save_problem(changed(json_of(block), changes));
}

static void the_figures_fit_the_flux(void **state)
{
    (void)state;
    save_block("{}");
    const struct outcome *outcome = solve(1, 1e-8, "--tile 3");
    const struct flux flux = flux_load("flux.npy");
    double integral = 0;
    for (long i = 0; i < flux_count(flux); i++)
        integral += 0.5 * flux.values[i];
    free(flux.values);
    assert_near(number_at(outcome, "particles.source"), 120, 1e-12);
    assert_near(number_at(outcome, "particles.absorption"), 0.25 * integral, 1e-7);
    assert_near(number_at(outcome, "particles.fission"), 0.2 * integral, 1e-7);
    assert_near(number_at(outcome, "particles.leakage"), 120 - 0.05 * integral, 1e-7);
    assert_near(number_at(outcome, "unknowns_per_second") * number_at(outcome, "seconds"),
                120 * 32 * number_at(outcome, "sweeps"), 1e-12);
    assert_in_range(number_at(outcome, "iterations"), 2, number_at(outcome, "sweeps"));
    assert_int_equal(number_at(outcome, "negative_fluxes"), 0);
    assert_true(json_is_null(json_object_get(outcome->json, "offload_intensity")));
    assert_int_equal(json_integer_value(json_array_get(json_object_get(outcome->json, "block"), 2)),
                     3);
    assert_true(json_is_false(json_object_get(outcome->json, "k_is_doubtful")));
    assert_string_equal(outcome->err, "");
}

static void the_summary_is_for_people(void **state)
{
    (void)state;
    save_block("{" CLOSED ", 'mode': 'eigenvalue', 'materials': {'m': {'source': [0]}},"
               " 'tolerance': 1e-11}");
    const struct outcome *outcome = run(1, "sluice transport p.json");
    assert_succeeded(outcome);
    assert_contains(outcome->out, "eigenvalue, 5 x 4 x 6 cells, 1 group, 4 x 8 angles\n");
    assert_contains(outcome->out, "\ngains           1.25 from fission\n");
    assert_contains(outcome->out, "\nk_eff           0.8\n");
    assert_contains(outcome->err, "the flux was not saved");
    assert_contains(run(1, "sluice transport --help")->out, "the scalar flux: .npy or .vti");
}

static void time_steps_reach_the_steady_flux(void **state)
{
    (void)state;
    static const char smaller[] = "{'grid': {'cells': [12, 12, 12]}, 'tolerance': 1e-10,"
                                  " 'angles': {'polar': 4, 'azimuthal': 8}}";
    static const char *const times[] = {"{'time': {'steps': 1, 'dt': 3e-4}}",
                                        "{'time': {'steps': 6, 'dt': 3e-4}}",
                                        "{'time': {'steps': 20, 'dt': 3e-4}}"};
    json_t *steady = changed(changed(example("startup"), smaller), "{'mode': 'fixed'}");
    json_object_del(steady, "time");
    save_problem(steady);
    solve(1, 1e-10, "");
    const struct flux flux = flux_load("flux.npy");
    double before = 1;
    for (int i = 0; i < 3; i++) {
        save_problem(changed(changed(example("startup"), smaller), times[i]));
        solve(1, 1e-10, "");
        const double distance = distance_from(flux);
        assert_below(distance, before);
        assert_true(i > 0 || distance > 0.1);
        before = distance;
    }
    assert_below(before, 1e-8);
    free(flux.values);
}

static long count_negative_fluxes(void)
{
    const struct flux flux = flux_load("flux.npy");
    long count = 0;
    for (long i = 0; i < flux_count(flux); i++)
        count += !(flux.values[i] >= 0);
    free(flux.values);
    return count;
}

static void negative_fluxes_are_reported_and_fixed(void **state)
{
    (void)state;
    static const char thick[] = "{'grid': {'cells': [6, 10, 6]}, 'materials': {'shield': "
                                "{'total': [1]}}, 'angles': {'polar': 4, 'azimuthal': 8}}";
    save_problem(changed(example("kobayashi_2_ii"), thick));
    const struct outcome *outcome = solve(1, 1e-8, "--quiet");
    assert_true(count_negative_fluxes() > 0);
    assert_int_equal(number_at(outcome, "negative_fluxes"), count_negative_fluxes());
    assert_contains(outcome->err, "\"fixup\": true");

    save_problem(changed(changed(example("kobayashi_2_ii"), thick), "{'fixup': true}"));
    outcome = solve(1, 1e-8, "");
    assert_int_equal(count_negative_fluxes(), 0);
    assert_string_equal(outcome->err, "");
}

static void doubts_get_a_warning(void **state)
{
    (void)state;
    /* The flat start is the mode of an infinite medium, but its check needs more iterations. */
    save_block("{" CLOSED
               ", 'grid': {'cells': [1, 1, 1]}, 'mode': 'eigenvalue', 'max_iterations': 2,"
               " 'materials': {'m': {'source': [0]}}}");
    const struct outcome *outcome = solve(1, 1e-8, "");
    assert_near(number_at(outcome, "k_eff"), 0.8, 1e-12);
    assert_true(json_is_true(json_object_get(outcome->json, "k_is_doubtful")));
    assert_contains(outcome->err, "k may be too small");

    /* A thin layer is supercritical by scattering, yet the flux as a whole is positive. */
    save_block(
        "{'grid': {'size': [1, 1, 100], 'cells': [1, 1, 200]},"
        " 'reflect': ['x-', 'x+', 'y-', 'y+'],"
        " 'materials': {'m': {'nu_fission': [0]}, 'hot': {'total': [1], 'scatter': [[1.5]]}},"
        " 'regions': [{'material': 'm', 'box': [0, 1, 0, 1, 0, 100]},"
        "             {'material': 'hot', 'box': [0, 1, 0, 1, 50, 53]}]}");
    assert_contains(solve(1, 1e-8, "")->err, "a part of the system is supercritical");
}

static void hopeless_problems_get_a_clear_message(void **state)
{
    (void)state;
    static const struct {
        const char *changes, *message;
        int status;
    } cases[] = {
        {"{'grid': {'size': [5, 4, 3.5]}}", "cell (0, 0, 5) has no material", 2},
        {"{'materials': {'m': {'total': [-1]}}}", "total[0] is -1, but cannot be negative", 2},
        {"{'grid': {'cells': [1e5, 1e5, 1e5]}}", "the grid is too large", 3},
        {"{'materials': {'m': {'nu_fission': [1]}}}", "supercritical", 1},
        {"{" CLOSED ", 'materials': {'m': {'nu_fission': [0.2501]}}}", "supercritical", 1},
        {"{'materials': {'m': {'scatter': [[1.5]], 'nu_fission': [0]}}}", "supercritical", 1},
        {"{'materials': {'m': {'scatter': [[1.5]]}}, 'max_iterations': 100}", "supercritical", 1},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        save_block(cases[i].changes);
        assert_refused(run(1, "sluice transport p.json"), cases[i].status, cases[i].message);
    }
}

int main(int argc, char *argv[])
{
    run_setup(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_figures_fit_the_flux),
        cmocka_unit_test(the_summary_is_for_people),
        cmocka_unit_test(time_steps_reach_the_steady_flux),
        cmocka_unit_test(negative_fluxes_are_reported_and_fixed),
        cmocka_unit_test(doubts_get_a_warning),
        cmocka_unit_test(hopeless_problems_get_a_clear_message),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
