#include "probe/points.h"

#include <math.h>
#include <string.h>

enum { LEAST_ROUNDS = 3 };
/* Longer trials tell no more, so a short list leaves its time to the later parts. */
static const double LONGEST_TRIAL = 0.2;

static sluice_status run_trial(struct point *point, const struct timing_plan *plan, double length,
                               double *seconds_each)
{
    const int64_t repeats = point->pace > 0 ? (int64_t)fmax(length / point->pace, 1) : 1;
    const double start = point_clock();
    double seconds = 0;
    const sluice_status status = plan->work(plan->context, point, repeats, &seconds);
    point->pace = fmax((point_clock() - start) / (double)repeats, 1e-8);
    *seconds_each = seconds / (double)repeats;
    return status;
}

/*
 * One untimed run of each point warms it up, and says where its curve ends. The first always
 * counts, even if earlier work has used up the time.
 */
static sluice_status rehearse(struct point points[], int count, const struct timing_plan *plan)
{
    sluice_status status = SLUICE_OK;
    double seconds = 0;
    for (int i = 0; !status && i < count; i++) {
        struct point *before = i && points[i - 1].kind == points[i].kind ? &points[i - 1] : NULL;
        const double growth = before ? points[i].amount / before->amount : 0;
        if (before && before->pace == 0)
            continue;
        if (before && seconds * growth > plan->longest) /* it may only have been cold */
            status = run_trial(before, plan, 0, &seconds);
        if (!status && (!before || seconds * growth <= plan->longest))
            status = run_trial(&points[i], plan, 0, &seconds);
    }
    return status;
}

int points_count_curves(const struct point points[], int count)
{
    int curves = 1;
    for (int i = 1; i < count; i++)
        curves += points[i].kind != points[i - 1].kind;
    return curves;
}

static int count_kept(const struct point points[], int count, int kind)
{
    int kept = 0;
    for (int i = 0; i < count; i++)
        kept += points[i].kind == kind && points[i].pace > 0;
    return kept;
}

sluice_status points_time(struct point points[], int count, struct timing_plan plan)
{
    const double end = point_clock() + plan.seconds;
    const int curves = points_count_curves(points, count);
    sluice_status status = rehearse(points, count, &plan);
    for (int round = 0; !status && round < MOST_ROUNDS; round++) {
        const double left = end - point_clock();
        if (round >= LEAST_ROUNDS && left <= 0)
            break;
        const double for_a_curve = left / (MOST_ROUNDS - round) / curves;
        for (struct point *point = points; !status && point < points + count; point++) {
            if (point->pace == 0)
                continue;
            const double length = for_a_curve / count_kept(points, count, point->kind);
            status = run_trial(point, &plan, fmin(length, LONGEST_TRIAL),
                               &point->seconds[point->trials++]);
        }
    }
    return status;
}

void point_average(struct point *mean, const struct point *point, int count)
{
    if (!count)
        *mean = *point;
    if (point->trials < mean->trials)
        mean->trials = point->trials;
    for (int i = 0; i < mean->trials; i++)
        mean->seconds[i] += (point->seconds[i] - mean->seconds[i]) / (count + 1);
}

struct spread point_times(const struct point *point)
{
    double seconds[MOST_ROUNDS];
    memcpy(seconds, point->seconds, sizeof seconds);
    return spread_of_times(seconds, point->trials);
}

void point_record(struct probe *probe, struct subject subject, enum unit unit,
                  const struct point *point)
{
    if (!point->trials)
        return;
    const struct spread times = point_times(point);
    subject.size = unit == SECONDS ? 0 : point->size;
    probe_record(probe, subject, unit,
                 unit == SECONDS ? times : spread_as_rate(times, point->amount));
}
