/* Small seeded problems of every mode, with voids, upscatter and any reflecting faces. */
#ifndef SLUICE_TESTS_TRANSPORT_RANDOM_PROBLEM_H
#define SLUICE_TESTS_TRANSPORT_RANDOM_PROBLEM_H

#include "problem.h"

enum { RANDOM_GROUPS = 3, RANDOM_MATERIALS = 3, RANDOM_REGIONS = 4 };

struct random_problem {
    struct problem problem;
    struct material materials[RANDOM_MATERIALS];
    struct region regions[RANDOM_REGIONS];
    struct {
        double total[RANDOM_GROUPS], source[RANDOM_GROUPS];
        double nu_fission[RANDOM_GROUPS], chi[RANDOM_GROUPS];
        double scatter[RANDOM_GROUPS * RANDOM_GROUPS];
    } values[RANDOM_MATERIALS];
    double speed[RANDOM_GROUPS];
};

void random_problem_make(uint64_t seed, struct random_problem *out);

#endif
