/* One size of a ladder: a call through a shim beside the real one, which it must not lose to. */
#ifndef BENCH_SHIMS_RUNG_H
#define BENCH_SHIMS_RUNG_H

#include "support/measure.h"

struct rung {
    char work[64];
    double flops;           /* of a call */
    struct side ours, peer; /* whose figures are the seconds of a call */
    bool is_taken;
};

/* Measure both sides, with fewer than `most_pairs` if a call is long. */
void rung_measure(struct rung *rung, int most_pairs);

/* Our time over the most that is allowed. */
double rung_excess(const struct rung *rung);

/* The row for the rule that allows more: 0.95 of the rate, or 30 ns. */
void rung_print(const struct rung *rung, bool judged);

/* The row of rates, with another target. */
void rung_print_rates(const struct rung *rung, double target, bool judged);

/* The row of the memory that a call needs, whose limit is a quarter of the matrix. */
void memory_row(const char *work, double extra_bytes, double matrix_bytes, bool judged);

#endif
