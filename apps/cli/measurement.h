/* Measuring a computation: its time, the bytes over each link, and how busy its workers were. */
#ifndef SLUICE_CLI_MEASUREMENT_H
#define SLUICE_CLI_MEASUREMENT_H

#include <sluice/flow.h>

enum link {
    LINK_TO_GPU,
    LINK_FROM_GPU,
    LINK_BETWEEN_GPUS,
    LINK_NETWORK,
    LINK_FROM_FILE,
    LINK_TO_FILE,
    LINK_COUNT
};

enum worker {
    WORKER_CORES,
    WORKER_GPUS,
    WORKER_TO_GPU,
    WORKER_FROM_GPU,
    WORKER_NETWORK,
    WORKER_FILE,
    WORKER_COUNT
};

enum tier { TIER_HOST, TIER_GPU, TIER_FILE, TIER_COUNT };

struct measurement {
    double seconds;
    double reading_seconds; /* which lay within the same span, and are left out of `seconds` */
    int64_t bytes[LINK_COUNT];
    int64_t busy_nanoseconds[WORKER_COUNT];
    int64_t gpu_megaflops;
};

/* Both wait for the flow. After the second, `measurement` covers what lay between them. */
sluice_status measurement_start(sluice_flow *flow, struct measurement *measurement);
sluice_status measurement_stop(sluice_flow *flow, struct measurement *measurement);

/* Leave out the time in which the mean core was reading, but none that a GPU's work needed. */
void measurement_leave_out_reading(struct measurement *measurement, double seconds);

/* Keep `run` as `*best` if it is the first, number 0, or faster. */
void measurement_keep_best(struct measurement *best, const struct measurement *run, int64_t number);

/* The part of the time, from 0 to 1, for which a worker of this kind was busy on average. */
double measurement_busy(const struct measurement *measurement, enum worker worker);

/* The most bytes that each tier has held since the flow began, on any rank. Collective. */
sluice_status measure_peaks(sluice_flow *flow, int64_t peaks[TIER_COUNT]);

#endif
