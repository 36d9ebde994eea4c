/* Moves: the operations that give a copy its value. */
#ifndef SLUICE_MEMORY_MOVE_H
#define SLUICE_MEMORY_MOVE_H

#include "memory/memory.h"

struct move {
    struct copy *from; /* NULL to fill `to` */
    struct copy *to;
    /* The elements that move, in the coordinates of the whole; `part` may narrow them. */
    sluice_tile region;
    bool is_piece;  /* of a value, which others write beside it between two seals */
    bool is_stairs; /* of a triangle, only what lies beside the squares on its diagonal */
    sluice_fill *fill;
    void *fill_context;
    int place; /* the GPU whose copy engine does it; HOST for a core; DISK for an I/O thread */
    bool is_download; /* it ends in host memory */
};

/* Queue what brings `to` the value of `from`. Two GPUs must reach each other, and the
 * scratch file reaches only the host. */
sluice_status move_plan(struct memory *memory, struct copy *from, struct copy *to);
void move_plan_fill(struct memory *memory, const struct backing *backing, struct copy *to);

/* These run on any thread, once the move is ready. */
sluice_status move_run_on_core(const struct move *move);
sluice_status move_run_on_disk(struct disk *disk, const struct move *move);
sluice_status move_issue(const struct memory *memory, const struct move *move, int lane);

#endif
