/* A face is the part of a tile that a layout lists, packed into a datum of its own. */
#ifndef SLUICE_MEMORY_FACE_H
#define SLUICE_MEMORY_FACE_H

#include "memory/memory.h"

/* One column, which starts where its tile does. */
sluice_tile face_shape(const sluice_tile *tile, const sluice_layout *layout);

/*
 * Queue what packs `face` in a memory that has the tile's value, and starts it on its way to a
 * reader at `place`. After a failure the tile still has its value.
 */
sluice_status face_plan(struct memory *memory, struct datum *tile, sluice_layout *layout,
                        struct datum *face, int place);

/* Let many faces of this size be under way in the host before one waits for another's memory. */
void face_allow_slack(struct memory *memory, int64_t bytes);

#endif
