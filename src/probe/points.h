/* Timing the points of several curves together, within a budget. */
#ifndef SLUICE_PROBE_POINTS_H
#define SLUICE_PROBE_POINTS_H

#include "probe/trials.h"

enum { MOST_ROUNDS = 9 };

/* In a list, the points of one kind stand together, by rising size. */
struct point {
    int kind;
    int64_t size;
    double amount; /* of bytes or flops in one repetition */

    int trials;                  /* 0 if it would have taken too long */
    double seconds[MOST_ROUNDS]; /* for one repetition */
    double pace;                 /* the same, with all that is not timed; 0 if it is left out */
};

/* Do the point's work `repeats` times, and add the time that counts to `*seconds`. */
typedef sluice_status point_work(void *context, const struct point *point, int64_t repeats,
                                 double *seconds);

struct timing_plan {
    point_work *work;
    void *context;
    double seconds; /* for all points */
    double longest; /* a curve ends before the point whose one repetition would take longer */
};

int points_count_curves(const struct point points[], int count);

/*
 * Each round has one trial of every point, so that a burst of noise spoils no whole figure. The
 * curves get equal shares of the time.
 */
sluice_status points_time(struct point points[], int count, struct timing_plan plan);

/* Make `mean`, which is that of `count` cores so far, take in the same point of one more. */
void point_average(struct point *mean, const struct point *point, int count);

struct spread point_times(const struct point *point);
/* Record its rate, or with SECONDS its time, at its size. A point with no trials is left out. */
void point_record(struct probe *probe, struct subject subject, enum unit unit,
                  const struct point *point);

static inline double point_clock(void)
{
    return system_clock.now(&system_clock);
}

#endif
