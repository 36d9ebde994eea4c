/* The trials of apps/workloads as the sides of a comparison. */
#ifndef BENCH_TRIALS_H
#define BENCH_TRIALS_H

#include "support/table.h"
#include "workloads/packing.h"

extern const char *const direction_names[DIRECTIONS];

/* For a benchmark whose size is the length of a run. */
struct options trials_options(int argc, char **argv);

/* Make side i of trial i, and measure them together in GB/s, with runs of about that length. */
void measure_trials(struct trial trials[], struct side sides[], int count, int64_t microseconds,
                    int pairs);

/* Visit the layouts of the catalogue that --only names; with --quick, only the small ones. */
void for_each_layout(const struct options *options,
                     void (*visit)(const struct workload *, const struct options *));

/* A row of rates, named after `work` and the layout. Only rank 0 prints it. */
void trials_row(const char *work, double target, bool judged, const struct side *ours,
                const struct side *peer);

#endif
