/* Something that two ranks, or all, repeat together, timed and checked in several trials. */
#ifndef SLUICE_PROBE_DRILL_H
#define SLUICE_PROBE_DRILL_H

#include "probe/team.h"

struct drill;

struct drill_kind {
    void (*prepare)(struct drill *drill); /* before each trial */
    void (*step)(struct drill *drill);
    bool (*holds)(struct drill *drill); /* whether what the trial left here is right */
};

struct drill {
    const struct drill_kind *kind;
    struct team *team;
    int peer; /* or EVERY_RANK */
    int64_t bytes;
    void *context;
    /* The rest is for drill_time() to set. */
    uint64_t seed;     /* another in each trial, so that old data does not pass */
    bool is_rehearsal; /* the first trial, which is one step and does not count */
    double excluded;   /* a step adds the seconds that shall not count */
    double spent;      /* in all trials so far; the same on all its ranks */
    bool has_failed;   /* a check, which is recorded once */
};

/* The seconds of a step on the slowest rank, from trials that take about `seconds` in all. */
struct spread drill_time(struct drill *drill, double seconds);

/* Whether this is the lowest of the drill's ranks, which starts it and records its figures. */
static inline bool drill_leads(const struct drill *drill)
{
    return drill->peer == EVERY_RANK ? drill->team->rank == 0 : drill->team->rank < drill->peer;
}

struct curve {
    const char *test;
    const int64_t *sizes; /* rising */
    int count;
    /* The bytes that a step moves, for a rate. NULL records its seconds. */
    double (*bytes_moved)(const struct drill *drill);
};

/* Time and record each size. On a network too slow for `seconds` it leaves the largest out. */
void drill_curve(struct drill drill, struct curve curve, double seconds);

#endif
