/* Giving memory back between two pieces of work, and taking it again when a task needs it. */
#ifndef SLUICE_MEMORY_REST_H
#define SLUICE_MEMORY_REST_H

#include "memory/memory.h"

/* Queue the moves that empty the GPUs. One whose tiles have nowhere to go keeps them. */
void rest_empty_gpus(struct memory *memory);
/* With nothing in flight: free the GPUs that are empty, and the host's pages that hold no tile. */
void rest_give_back(struct memory *memory);

void rest_end(struct memory *memory, int gpu);

/* Call it before a GPU's arena or its budget is used. The budget may have changed, even to 0. */
static inline void rest_wake(struct memory *memory, int place)
{
    if (place > HOST && memory->gpus[place]->is_resting)
        rest_end(memory, place);
}

/* Whether it is a GPU that woke to less memory than the algorithms count on. */
static inline bool rest_has_shrunk(const struct memory *memory, int place)
{
    return place > HOST && memory->gpus[place]->arena.budget < memory->gpus[place]->first_budget;
}

#endif
