/* The size of the scratch file, which grows with what spills to it. */
#ifndef SLUICE_MEMORY_SPILL_H
#define SLUICE_MEMORY_SPILL_H

#include "memory/memory.h"

/* No disk is so large, and a few such sizes add up without overflow. */
#define MOST_FOOTPRINT (INT64_C(1) << 60)

void spill_init(struct memory *memory);
/* Make room for at least `bytes` more. */
sluice_status spill_grow(struct memory *memory, int64_t bytes);
/* With nothing in flight: give the space back if nothing needs it any more. */
void spill_shrink(struct memory *memory);

/* Count on data. If the host cannot hold all that is counted on, the file is made to. */
sluice_status spill_reserve(struct memory *memory, struct footprint data);
void spill_unreserve(struct memory *memory, struct footprint data);

#endif
