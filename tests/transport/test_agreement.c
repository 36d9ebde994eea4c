/* The flux does not depend on the ranks, the GPUs or the budgets. One core gives the reference. */
#include "transport/fluxes.h"

#include <math.h>
#include <stdio.h>

static const char assembly[] =
    "{'grid': {'size': [9, 8, 7], 'cells': [11, 9, 7]}, 'reflect': ['x-', 'z+'],"
    " 'materials': {'water': {'total': [0.6, 1.1], 'scatter': [[0.3, 0.2], [0.02, 0.6]]},"
    "  'gap': {'total': [0, 0]},"
    "  'fuel': {'total': [0.5, 0.9], 'scatter': [[0.25, 0.1], [0.01, 0.4]],"
    "           'nu_fission': [0.05, 0.3], 'chi': [0.9, 0.1]}},"
    " 'regions': [{'material': 'water', 'box': [0, 9, 0, 8, 0, 7]},"
    "  {'material': 'fuel', 'box': [0, 5, 1, 6, 2, 7]},"
    "  {'material': 'gap', 'box': [3, 7, 0, 3, 0, 5]}],"
    " 'angles': {'polar': 4, 'azimuthal': 8}, 'tolerance': 1e-12}";

#define WITH_SOURCE "'materials': {'fuel': {'source': [1, 0.25], 'nu_fission': [0, 0]}}"
#define IN_TIME WITH_SOURCE ", 'mode': 'time', 'time': {'steps': 3, 'dt': 0.5, 'speed': [4, 1]}"

static const char *const modes[] = {"{" WITH_SOURCE "}", "{'mode': 'eigenvalue'}", "{" IN_TIME "}"};

static bool wants_gpus(void)
{
    const char *gpus = getenv("SLUICE_GPUS");
    return !gpus || strcmp(gpus, "0") != 0;
}

struct reference {
    struct flux flux;
    double iterations;
};

static struct reference solve_plainly(const char *changes)
{
    save_problem(changed(json_of(assembly), changes));
    const double iterations = number_at(solve(1, 1e-12, "--gpus 0 --threads 1"), "iterations");
    return (struct reference){flux_load("flux.npy"), iterations};
}

static const struct outcome *check(struct reference reference, int ranks, const char *options)
{
    const struct outcome *outcome = solve(ranks, 1e-12, options);
    assert_int_equal(number_at(outcome, "ranks"), ranks_or_one(ranks));
    assert_int_equal(number_at(outcome, "bytes.network") > 0, ranks_or_one(ranks) > 1);
    assert_int_equal(number_at(outcome, "bytes.to_gpu") > 0, wants_gpus());
    assert_below(distance_from(reference.flux), 1e-10);
    return outcome;
}

static void ranks_and_blocks_change_nothing(void **state)
{
    (void)state;
    for (int mode = 0; mode < 3; mode++) {
        const struct reference reference = solve_plainly(modes[mode]);
        /* Launches are slow, so each mode has its own number of ranks. */
        const struct outcome *outcome = check(reference, 2 + mode, "--tile 5");
        assert_below(fabs(number_at(outcome, "iterations") - reference.iterations), 4);
        free(reference.flux.values);
    }
}

static void jacobi_coupling_only_takes_longer(void **state)
{
    (void)state;
    if (ranks_or_one(4) == 1)
        skip();
    const struct reference reference = solve_plainly(modes[0]);
    const struct outcome *outcome = check(reference, 4, "--coupling jacobi");
    assert_string_equal(text_at(outcome, "coupling"), "jacobi");
    assert_below(reference.iterations + 4, number_at(outcome, "iterations"));
    free(reference.flux.values);
}

static void budgets_change_nothing(void **state)
{
    (void)state;
    enum { BUDGET = 1 << 20 };
    const struct reference reference =
        solve_plainly("{" IN_TIME ", 'angles': {'polar': 16, 'azimuthal': 32}}");
    const struct outcome *outcome =
        check(reference, 2, "--scratch . --host-memory 1M --gpu-memory 1M");
    assert_below(number_at(outcome, "peak_bytes.host"), BUDGET + 1);
    assert_below(number_at(outcome, "peak_bytes.gpu"), BUDGET + 1);
    assert_below(BUDGET, number_at(outcome, "bytes.from_file"));
    assert_below(0, number_at(outcome, "offload_intensity"));
    assert_int_equal(occurrences(outcome->err, "spills"), 1);
    free(reference.flux.values);
}

int main(int argc, char *argv[])
{
    run_setup(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranks_and_blocks_change_nothing),
        cmocka_unit_test(jacobi_coupling_only_takes_longer),
        cmocka_unit_test(budgets_change_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
