/* The problem of all transport benchmarks: a source, off centre, in a shield with vacuum around. */
#ifndef BENCH_TRANSPORT_SHIELD_H
#define BENCH_TRANSPORT_SHIELD_H

#include "problem.h"

struct shield {
    int64_t cells[AXES];
    int groups, polar, azimuthal;
    enum mode mode; /* fixed or time */
};

/* A cube with a fixed source, for the benchmarks in which nothing streams. */
struct shield shield_fixed(int64_t side);

/*
 * Time steps, whose angular flux is `multiple` times shield_budget(side). It is a power of 2, and
 * 8 gives a cube of that side.
 */
struct shield shield_streamed(int64_t side, double multiple);
int64_t shield_budget(int64_t side);

int64_t shield_angular_bytes(const struct shield *shield);

/* Free it with problem_destroy(). */
struct problem *shield_problem(const struct shield *shield);

#endif
