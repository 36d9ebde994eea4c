/*
 * A part of the host's budget for copies that save time, and that a task can do without. Unlike a
 * tier it serves running tasks, on any thread, and it refuses rather than waits.
 */
#ifndef SLUICE_MEMORY_SHELF_H
#define SLUICE_MEMORY_SHELF_H

#include "base/spinlock.h"

#include <stdint.h>

struct shelf {
    char *base;
    int64_t budget;
    _Atomic int64_t allowed; /* of that, for the data that there is now */

    struct spinlock lock;
    int64_t top, lent; /* in bytes, and in number */
    struct shelf_place *vacant;
    _Atomic int64_t peak;
};

/* Aligned to a cache line, or NULL if there is no room. */
void *shelf_take(struct shelf *shelf, int64_t bytes);
void shelf_give_back(struct shelf *shelf, void *data);

#endif
