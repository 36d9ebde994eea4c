/* Products, solves and copies of random blocks, in random types and tiles, against BLAS. */
#ifndef SLUICE_TESTS_LINALG_BLAS_TRIALS_H
#define SLUICE_TESTS_LINALG_BLAS_TRIALS_H

#include <sluice/flow.h>

enum { BLAS_TRIAL_COUNT = 6, BLAS_TRIAL_TILE_BYTES = 16 * 16 * 16 /* at most */ };

struct trial;

extern const struct blas_trial {
    const char *name;
    void (*attempt)(struct trial *trial);
} blas_trials[BLAS_TRIAL_COUNT];

/* Collective. A wrong answer fails the running test, and names the seed. */
void blas_trial_run(sluice_flow *flow, const struct blas_trial *kind, uint64_t seed);

#endif
