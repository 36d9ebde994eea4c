/* The transport solver on GPUs, alone or under mpirun. */
#include "gpu/rig.h"
#include "transport/trial.h"

enum { BUDGET = 8 << 20 };

static void check_on_gpus(struct trial *trial, int seed)
{
    require(!trial_solve(rig.flow, trial), "seed %d: %s", seed, sluice_error_message());
    trial_check(trial);
    free(trial->expected);
}

static void small_problems_match_a_plain_solver(void **state)
{
    (void)state;
    for (int seed = 0; seed < (rig_is_double() ? 6 : 18); seed++) {
        struct random_problem made;
        struct trial trial;
        if (trial_make_random((uint64_t)seed, &made, &trial))
            check_on_gpus(&trial, seed);
    }
    assert_true(rig_count(SLUICE_BYTES_TO_GPU) > 0);
}

/* Many bricks and many warps, of which the last are partly filled. Only z lags. */
static void enlarge(struct random_problem *made)
{
    static const int64_t cells[AXES] = {29, 22, 19};
    struct problem *problem = &made->problem;
    problem->polar = 6;
    problem->azimuthal = 12;
    for (int axis = 0; axis < AXES; axis++) {
        for (struct region *at = made->regions; at < made->regions + RANDOM_REGIONS; at++) {
            at->first[axis] = at->first[axis] * cells[axis] / problem->cells[axis];
            at->end[axis] = at->end[axis] * cells[axis] / problem->cells[axis];
        }
        problem->cells[axis] = cells[axis];
        problem->size[axis] = 0.25 * (double)cells[axis];
        problem->reflects[axis][LOW] = axis > 0;
        problem->reflects[axis][HIGH] = axis > 1;
    }
}

/* The double is too slow for this in every run, and has no races to show. */
static void large_problems_stream_and_match_a_core(void **state)
{
    (void)state;
    if (rig_is_double() && !getenv("SLUICE_TEST_ROUNDS"))
        skip();
    const int64_t before = rig_count(SLUICE_BYTES_FROM_GPU);
    for (int seed = 0; seed < 3; seed++) { /* one of each mode */
        struct random_problem made;
        random_problem_make((uint64_t)seed, &made);
        enlarge(&made);
        made.problem.fixup = made.problem.mode == MODE_FIXED;
        double *flux =
            calloc((size_t)problem_cell_count(&made.problem), RANDOM_GROUPS * sizeof *flux);
        assert_non_null(flux);
        struct trial core = {.problem = &made.problem, .found = flux};
        assert_ok(trial_solve_here(&core, (const char *const[]){"threads=1", "gpus=0", NULL}));
        check_on_gpus(
            &(struct trial){.problem = &made.problem, .expected = flux, .k = core.outcome.k_eff},
            seed);
    }
    assert_true(rig_count(SLUICE_BYTES_FROM_GPU) - before > BUDGET);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_problems_match_a_plain_solver),
        cmocka_unit_test(large_problems_stream_and_match_a_core),
    };
    rig_open((const char *const[]){"gpu-memory=8M", NULL});
    rig_steady_state(false); /* each solver loads its kernels, and may pin memory */
    return rig_close(cmocka_run_group_tests(tests, NULL, NULL));
}
