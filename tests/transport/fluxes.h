/* Running `sluice transport`, and reading what it wrote. */
#ifndef SLUICE_TESTS_TRANSPORT_FLUXES_H
#define SLUICE_TESTS_TRANSPORT_FLUXES_H

#include "cli/run.h"
#include "transport/texts.h"

struct flux {
    long groups, z, y, x;
    double *values; /* free it */
};

/* One of examples/transport. */
json_t *example(const char *name);

/* Write `problem` to p.json, and free it. */
void save_problem(json_t *problem);

/* Solve p.json into flux.npy. It must succeed, and balance to `tolerance`. */
const struct outcome *solve(int ranks, double tolerance, const char *options);

struct flux flux_load(const char *path);

static inline long flux_count(struct flux flux)
{
    return flux.groups * flux.z * flux.y * flux.x;
}

static inline double flux_at(struct flux flux, long group, long z, long y, long x)
{
    return flux.values[((group * flux.z + z) * flux.y + y) * flux.x + x];
}

/* The largest difference of flux.npy from `expected`, over the largest of that. NaN spreads. */
double distance_from(struct flux expected);

#endif
