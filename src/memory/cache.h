/* A GPU caches the host, and the host caches the scratch file, by the same code. */
#ifndef SLUICE_MEMORY_CACHE_H
#define SLUICE_MEMORY_CACHE_H

#include "memory/memory.h"

/*
 * These evict other copies as needed, and queue the moves. After a failure every datum still has
 * its value. A copy that they add to a datum is shielded from eviction until future_rank().
 */

/* A buffer, which belongs to no datum. */
sluice_status cache_allocate(struct memory *memory, int place, const sluice_tile *shape,
                             struct copy **out);
/* Make sure that the datum has a copy at `place`, valid or not. */
sluice_status cache_reserve(struct memory *memory, struct datum *datum, int place);
/* The same, and valid. */
sluice_status cache_fetch(struct memory *memory, struct datum *datum, int place);

/* Evict until the live copies take at most `bytes`, or all that are left are shielded. */
sluice_status cache_evict_down_to(struct memory *memory, int place, int64_t bytes);

/*
 * Evict ahead of need in the tiers that are full, once the latest grant's operation is queued.
 * What is needed last was often used just now, so a load that took its memory at once would wait
 * for that use, and nothing would overlap. This lead is how far the loads run ahead of the work.
 */
void cache_keep_lead(struct memory *memory);

/* The bytes that an algorithm can keep in a full tier with this budget. */
int64_t cache_usable_bytes(int64_t budget);

/* Bring the caller's array, if the datum has one, up to date. */
sluice_status cache_write_back(struct memory *memory, struct datum *datum);

#endif
