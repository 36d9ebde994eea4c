/* A queue of the moments at which something is to happen in virtual time. */
#ifndef SLUICE_SIM_ALARMS_H
#define SLUICE_SIM_ALARMS_H

#include "base/number.h"

#include <stdbool.h>
#include <stdlib.h>

struct bell;

struct alarm {
    int64_t due;    /* nanoseconds */
    int64_t number; /* of those that are due at once, the lowest goes first */
    struct fiber *fiber;
    union {
        const struct bell *bell; /* to ring, if there is no fiber to run */
        const char *frame;       /* about where the fiber's stack will be in use */
    };
};

/* A binary heap. */
struct alarms {
    struct alarm *items;
    int64_t count, capacity;
};

static inline bool alarm_is_before(const struct alarm *a, const struct alarm *b)
{
    return (a->due < b->due) | ((a->due == b->due) & (a->number < b->number));
}

static inline void alarms_sift_up(struct alarm items[], int64_t hole, struct alarm alarm)
{
    for (; hole > 0 && alarm_is_before(&alarm, &items[(hole - 1) / 2]); hole = (hole - 1) / 2)
        items[hole] = items[(hole - 1) / 2];
    items[hole] = alarm;
}

/* It grows when half is used, so that a run can wind down in the rest if this returns false. */
static inline bool alarms_keep_room(struct alarms *alarms)
{
    if (2 * alarms->count < alarms->capacity)
        return true;
    const int64_t capacity = max64(2 * alarms->capacity, 1024);
    struct alarm *items = realloc(alarms->items, (size_t)capacity * sizeof *items);
    if (items) {
        alarms->items = items;
        alarms->capacity = capacity;
    }
    return items;
}

/* Returns false if it is full. */
static inline bool alarms_add(struct alarms *alarms, struct alarm alarm)
{
    if (alarms->count == alarms->capacity)
        return false;
    alarms_sift_up(alarms->items, alarms->count++, alarm);
    return true;
}

static inline struct alarm alarms_take_first(struct alarms *alarms)
{
    struct alarm *items = alarms->items;
    const struct alarm first = items[0];
    const int64_t count = --alarms->count;
    int64_t hole = 0;
    for (int64_t child = 1; child < count; child = 2 * hole + 1) {
        child += alarm_is_before(&items[child + 1], &items[child]);
        items[hole] = items[child];
        hole = child;
    }
    if (hole < count)
        alarms_sift_up(items, hole, items[count]);
    return first;
}

#endif
