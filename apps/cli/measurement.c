#include "measurement.h"

#include <math.h>

/* Replace each of `values` by what its counter has gained over it. */
static sluice_status count_since(sluice_flow *flow, const sluice_counter counters[], int count,
                                 int64_t values[])
{
    sluice_status status = SLUICE_OK;
    for (int i = 0; !status && i < count; i++) {
        int64_t now = 0;
        status = sluice_flow_count(flow, counters[i], &now);
        values[i] = now - values[i];
    }
    return status;
}

static sluice_status count_all_since(sluice_flow *flow, struct measurement *measurement)
{
    static const sluice_counter bytes[LINK_COUNT] = {
        [LINK_TO_GPU] = SLUICE_BYTES_TO_GPU,
        [LINK_FROM_GPU] = SLUICE_BYTES_FROM_GPU,
        [LINK_BETWEEN_GPUS] = SLUICE_BYTES_BETWEEN_GPUS,
        [LINK_NETWORK] = SLUICE_BYTES_NETWORK,
        [LINK_FROM_FILE] = SLUICE_BYTES_FROM_FILE,
        [LINK_TO_FILE] = SLUICE_BYTES_TO_FILE,
    };
    static const sluice_counter busy[WORKER_COUNT] = {
        [WORKER_CORES] = SLUICE_BUSY_CORES,     [WORKER_GPUS] = SLUICE_BUSY_GPUS,
        [WORKER_TO_GPU] = SLUICE_BUSY_TO_GPU,   [WORKER_FROM_GPU] = SLUICE_BUSY_FROM_GPU,
        [WORKER_NETWORK] = SLUICE_BUSY_NETWORK, [WORKER_FILE] = SLUICE_BUSY_FILE,
    };
    static const sluice_counter megaflops = SLUICE_MEGAFLOPS_ON_GPUS;

    sluice_status status = count_since(flow, bytes, LINK_COUNT, measurement->bytes);
    if (!status)
        status = count_since(flow, busy, WORKER_COUNT, measurement->busy_nanoseconds);
    return status ? status : count_since(flow, &megaflops, 1, &measurement->gpu_megaflops);
}

/* By the flow's clock, so that a plan measures its virtual time. */
static double seconds_of(sluice_flow *flow)
{
    int64_t nanoseconds = 0;
    sluice_flow_count(flow, SLUICE_NANOSECONDS, &nanoseconds);
    return 1e-9 * (double)nanoseconds;
}

sluice_status measurement_start(sluice_flow *flow, struct measurement *measurement)
{
    *measurement = (struct measurement){0};
    sluice_status status = sluice_wait(flow);
    if (!status)
        status = count_all_since(flow, measurement);
    measurement->seconds = seconds_of(flow);
    return status;
}

sluice_status measurement_stop(sluice_flow *flow, struct measurement *measurement)
{
    const sluice_status status = sluice_wait(flow);
    measurement->seconds = seconds_of(flow) - measurement->seconds;
    return status ? status : count_all_since(flow, measurement);
}

void measurement_leave_out_reading(struct measurement *measurement, double seconds)
{
    int64_t *busy = measurement->busy_nanoseconds;
    const double links = fmax((double)busy[WORKER_TO_GPU], (double)busy[WORKER_FROM_GPU]);
    const double spare = measurement->seconds - 1e-9 * fmax((double)busy[WORKER_GPUS], links);
    busy[WORKER_CORES] -= llround(fmin(1e9 * seconds, (double)busy[WORKER_CORES]));
    measurement->reading_seconds = fmin(seconds, fmax(spare, 0));
    measurement->seconds -= measurement->reading_seconds;
}

void measurement_keep_best(struct measurement *best, const struct measurement *run, int64_t number)
{
    if (number == 0 || run->seconds < best->seconds)
        *best = *run;
}

double measurement_busy(const struct measurement *measurement, enum worker worker)
{
    const double seconds = 1e-9 * (double)measurement->busy_nanoseconds[worker];
    /* Other ranks may start a moment before this one's clock does. */
    return seconds > 0 ? fmin(seconds / measurement->seconds, 1) : 0;
}

sluice_status measure_peaks(sluice_flow *flow, int64_t peaks[TIER_COUNT])
{
    static const sluice_counter counters[TIER_COUNT] = {
        [TIER_HOST] = SLUICE_PEAK_HOST_BYTES,
        [TIER_GPU] = SLUICE_PEAK_GPU_BYTES,
        [TIER_FILE] = SLUICE_PEAK_FILE_BYTES,
    };
    sluice_status status = SLUICE_OK;
    for (enum tier tier = 0; !status && tier < TIER_COUNT; tier++)
        status = sluice_flow_count(flow, counters[tier], &peaks[tier]);
    return status;
}
