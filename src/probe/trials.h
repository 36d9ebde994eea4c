/* NetPIPE's method: sizes about the powers of two, and the best of several timed trials. */
#ifndef SLUICE_PROBE_TRIALS_H
#define SLUICE_PROBE_TRIALS_H

#include "probe/probe.h"

enum { MOST_SIZES = 192 };

/* 2^k and 1.5 * 2^k up to `largest`, and if `is_perturbed` also 3 bytes to either side. */
int trial_sizes(int64_t largest, bool is_perturbed, int64_t sizes[MOST_SIZES]);

/* It sorts `seconds`. */
struct spread spread_of_times(double seconds[], int count);
/* The rates of doing `amount` in those times. */
struct spread spread_as_rate(struct spread times, double amount);

/* Fill bytes with, or check them against, a pattern that depends on `seed` and on their place. */
void pattern_write(void *bytes, int64_t count, uint64_t seed);
bool pattern_holds(const void *bytes, int64_t count, uint64_t seed);

#endif
