/*
 * The copies of one tier in the order of eviction: first those with no use in sight, the longest
 * unused first, and then the one whose next use is furthest.
 */
#ifndef SLUICE_MEMORY_VICTIMS_H
#define SLUICE_MEMORY_VICTIMS_H

#include "base/list.h"

#include <stdint.h>

struct copy;

struct victims {
    struct list unneeded;
    struct copy **needed; /* a binary heap from index 1 */
    int64_t count, capacity;
};

void victims_init(struct victims *victims);
void victims_free(struct victims *victims);

/* Put the copy where its next use says, whether it was there before or not. */
void victims_place(struct victims *victims, struct copy *copy);
/* Put the copy first, unless it has a use in sight. */
void victims_demote(struct victims *victims, struct copy *copy);
/* Shield the copy from eviction; it need not be there. */
void victims_remove(struct victims *victims, struct copy *copy);
/* NULL if there is none. */
struct copy *victims_first(const struct victims *victims);
/* Any one that `suits`, by a search; NULL if there is none. */
struct copy *victims_find(const struct victims *victims,
                          bool (*suits)(const void *context, const struct copy *copy),
                          const void *context);

#endif
