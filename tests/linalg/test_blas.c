/* The trials of blas_trials.h on simulated machines with random ranks, cores and budgets. */
#include "linalg/blas_trials.h"
#include "support/dense.h"
#include "support/test.h"

enum { ROUNDS = 100 };

struct round {
    const struct blas_trial *kind;
    uint64_t seed;
};

static sluice_status run_round(sluice_flow *flow, void *context)
{
    const struct round *round = context;
    blas_trial_run(flow, round->kind, round->seed);
    return SLUICE_OK;
}

static void matches_blas(void **state)
{
    const char *more = getenv("SLUICE_TEST_ROUNDS");
    const uint64_t rounds = ROUNDS * (more ? strtoull(more, NULL, 10) : 1);
    for (struct round round = {*state, 0}; round.seed < rounds; round.seed++) {
        uint64_t random = round.seed;
        const struct sim_machine machine = dense_random_machine(&random, 3 * BLAS_TRIAL_TILE_BYTES);
        require(!sim_run(&machine, NULL, run_round, &round, NULL), "seed %d: %s", (int)round.seed,
                sluice_error_message());
    }
}

int main(void)
{
    struct CMUnitTest tests[BLAS_TRIAL_COUNT];
    for (int k = 0; k < BLAS_TRIAL_COUNT; k++)
        tests[k] = (struct CMUnitTest){.name = blas_trials[k].name,
                                       .test_func = matches_blas,
                                       .initial_state = (void *)&blas_trials[k]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
