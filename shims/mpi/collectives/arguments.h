/* The base, offsets and types by which MPI finds the packed blocks of a stage. */
#ifndef SHIM_COLLECTIVES_ARGUMENTS_H
#define SHIM_COLLECTIVES_ARGUMENTS_H

#include "collectives/stage.h"

/* Put them in `side`; the stage owns them. Returns NULL, or why there are none. */
const char *arguments_for_stage(struct stage *stage, struct side *side);

void arguments_close(struct stage *stage);

#endif
