/* Products, solves and copies of random blocks on GPUs, against BLAS. */
#include "gpu/rig.h"
#include "linalg/blas_trials.h"

static void random_blocks_match_blas(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 12; seed++)
        for (int k = 0; k < BLAS_TRIAL_COUNT; k++)
            blas_trial_run(rig.flow, &blas_trials[k], seed);
    assert_true(rig_count(SLUICE_BYTES_TO_GPU) > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_blocks_match_blas)};
    rig_open(NULL);
    return rig_close(cmocka_run_group_tests(tests, NULL, NULL));
}
