#include "workloads/trial.h"

#include <time.h>

static double itself(double value)
{
    return value;
}

static const struct team *team_of(const struct trial *trial)
{
    static const struct team alone = {.largest = itself};
    return trial->team ? trial->team : &alone;
}

static double clock_now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static sluice_status time_run(const struct trial *trial, double *seconds)
{
    const struct team *team = team_of(trial);
    team->largest(0); /* so that all begin together */
    const double start = clock_now();
    sluice_status status = SLUICE_OK;
    for (int64_t i = 0; !status && i < trial->repeats; i++)
        status = trial->step(trial);
    if (!status)
        *seconds = team->largest(clock_now() - start);
    return status;
}

static sluice_status reset_sites(const struct trial *trial)
{
    const sluice_status status = site_write(trial->from, team_of(trial)->rank);
    return status ? status : site_write(trial->to, ZEROS);
}

sluice_status trial_calibrate(struct trial *trial, double seconds)
{
    sluice_status status = reset_sites(trial);
    if (!status)
        status = trial->step(trial);
    for (trial->repeats = 1; !status; trial->repeats *= 2) {
        double taken = 0;
        status = time_run(trial, &taken);
        if (taken > 0.7 * seconds)
            break;
    }
    return status;
}

sluice_status trial_run(const struct trial *trial, double *step_seconds)
{
    double seconds = 0;
    sluice_status status = reset_sites(trial);
    if (!status)
        status = time_run(trial, &seconds);
    *step_seconds = seconds / (double)trial->repeats;
    return status ? status : site_check(trial->to, team_of(trial)->senders, trial->name);
}
