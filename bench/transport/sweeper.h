/* Sluice's side of the transport benchmarks. */
#ifndef BENCH_TRANSPORT_SWEEPER_H
#define BENCH_TRANSPORT_SWEEPER_H

#include "solver.h"
#include "support/table.h"
#include "transport/shield.h"

#define RATE_UNIT "G/s" /* 10^9 unknowns a second */

/* Between two results of the same sweeps, relative to the largest flux. */
#define ROUNDING 1e-11

enum traffic { TO_GPU, FROM_GPU, TO_FILE, FROM_FILE, TRAFFIC_KINDS };

struct sweeper {
    sluice_flow *flow;
    struct problem *problem;
    struct solver *solver;
    int sweeps;                          /* in a run */
    int runs;                            /* so far */
    int64_t bytes_before[TRAFFIC_KINDS]; /* the first run */
};

/* It takes the flow over, and makes one sweep, so that all data exists before the clock starts. */
struct sweeper *sweeper_create(sluice_flow *flow, struct shield shield, int sweeps);
void sweeper_destroy(struct sweeper *sweeper);

/* Flows that live side by side would each write a trace of their own. */
void trace_no_later_flow(void);

/* The runs of a side whose context is a sweeper: in milliseconds, and in RATE_UNIT. */
double sweeper_time(const void *sweeper);
double sweeper_rate(const void *sweeper);

/* The rate of a run that takes this long. */
double sweeper_rate_of(const struct sweeper *sweeper, double milliseconds);

/* The bytes that a sweep of the runs has moved, over those of the angular flux. */
double sweeper_traffic(const struct sweeper *sweeper, enum traffic traffic);

/* Say in a note what the problem is, and how the solver cut it. */
void sweeper_note(const struct sweeper *sweeper, const char *label);

/* End the program unless the two, after as many sweeps, have the same flux. */
void sweepers_must_agree(const struct sweeper *one, const struct sweeper *other, const char *who);

/* The scalar flux, of shape (groups, z, y, x). Collective. Free it. */
double *flux_read(sluice_flow *flow, const struct problem *problem, const struct solver *solver);

/* End the program if `who` is off by more than `tolerance` of the largest flux, or has NaN. */
void flux_must_agree(const struct problem *problem, const double *flux, const double *expected,
                     double tolerance, const char *who);

double median_of(const struct side *side);

/* The side with the greatest median. */
const struct side *longest_of(const struct side sides[], int count);

#endif
