#include "probe/drill.h"

#include "probe/trials.h"

#include <inttypes.h>
#include <math.h>

enum { TRIALS = 5, LEAST_TRIALS = 3, MOST_REHEARSALS = 4, MOST_STEPS = 1 << 24 };
/* A curve ends once it has taken this many times its share, and this long. */
static const double MOST_OVERRUN = 3, LEAST_CURVE_SECONDS = 1;

static double run_trial(struct drill *drill, int steps)
{
    struct team *team = drill->team;
    const double begin = seconds_now();
    drill->seed++;
    drill->excluded = 0;
    drill->kind->prepare(drill);
    double times[2] = {0, 0};
    team_agree(team, drill->peer, times); /* so that all start together */

    const double start = seconds_now();
    for (int i = 0; i < steps && !team->status; i++)
        drill->kind->step(drill);
    times[0] = seconds_now() - start - drill->excluded;

    if (!team->status && !drill->kind->holds(drill) && !drill->has_failed) {
        drill->has_failed = true;
        probe_fault(team->probe, team_subject(team, drill->peer, drill->bytes),
                    "data arrived wrong in messages of %" PRId64 " bytes", drill->bytes);
    }
    times[1] = seconds_now() - begin;
    team_agree(team, drill->peer, times);
    drill->spent += times[1];
    return fmax(times[0], 1e-9);
}

/* All that steers it is agreed, so the ranks take the same steps. */
struct spread drill_time(struct drill *drill, double seconds)
{
    const double slot = seconds / (TRIALS + 1), end = drill->spent + seconds;
    double times[TRIALS] = {0};
    int count = 0;
    for (int trial = 0, steps = 1; count < TRIALS && (count < LEAST_TRIALS || drill->spent < end);
         trial++) {
        drill->is_rehearsal = trial == 0;
        const double took = run_trial(drill, steps);
        if (count || trial >= MOST_REHEARSALS || (trial && took >= slot / 4))
            times[count++] = took / steps;
        /* A lucky first step says little. */
        const double most = fmin(64.0 * steps, MOST_STEPS);
        steps = (int)fmax(1, fmin(most, slot * steps / took));
    }
    return spread_of_times(times, count);
}

void drill_curve(struct drill drill, struct curve curve, double seconds)
{
    struct team *team = drill.team;
    team->test = curve.test;
    for (int i = 0; i < curve.count && !team->status; i++) {
        drill.bytes = curve.sizes[i];
        if (drill.spent > fmax(MOST_OVERRUN * seconds, LEAST_CURVE_SECONDS)) {
            if (drill_leads(&drill))
                probe_skip(team->probe, curve.test,
                           "no time was left for %" PRId64 " bytes or more", drill.bytes);
            return;
        }
        const double share =
            fmax((seconds - drill.spent) / (curve.count - i), seconds / curve.count / 2);
        const struct spread times = drill_time(&drill, share);
        if (drill_leads(&drill))
            probe_record(team->probe, team_subject(team, drill.peer, drill.bytes),
                         curve.bytes_moved ? BYTES_A_SECOND : SECONDS,
                         curve.bytes_moved ? spread_as_rate(times, curve.bytes_moved(&drill))
                                           : times);
    }
}
