/* Moves: the operations that give a copy its value. */
#ifndef SLUICE_MEMORY_MOVE_H
#define SLUICE_MEMORY_MOVE_H

#include "memory/memory.h"

/* The end of a move whose elements are the bytes that `layout` packs from `base`. */
struct scattered {
    const struct copy *copy; /* its addresses are `base` plus an offset in the packed bytes */
    sluice_layout *layout;   /* NULL if neither end is so */
    void *base;
};

struct move {
    struct copy *from; /* NULL to fill `to` */
    struct copy *to;
    /* The elements that move, in the coordinates of the whole; `part` may narrow them. */
    sluice_tile region;
    bool is_piece;  /* of a value, which others write beside it between two seals */
    bool is_stairs; /* of a triangle, only what lies beside the squares on its diagonal */
    struct scattered scattered;
    sluice_fill *fill;
    void *fill_context;
    int place;        /* the GPU that does it; HOST for a core; DISK for an I/O thread */
    bool is_download; /* it ends in host memory */
};

/* Queue what brings `to` the value of `from`. Two GPUs must reach each other, and the
 * scratch file reaches only the host. */
sluice_status move_plan(struct memory *memory, struct copy *from, struct copy *to);
/* Queue what packs a face of `from`, which has no gaps. It cannot go between two GPUs. */
sluice_status move_plan_face(struct memory *memory, struct copy *from, sluice_layout *layout,
                             struct copy *to);
void move_plan_fill(struct memory *memory, const struct backing *backing, struct copy *to);

/* These run on any thread, once the move is ready. */
sluice_status move_run_on_core(const struct move *move);
sluice_status move_run_on_disk(struct disk *disk, const struct move *move);
sluice_status move_issue(const struct memory *memory, const struct move *move, int lane);

/* A move with a layout is so many packs or unpacks instead, of which some may be empty. */
int64_t move_count_packs(const struct move *move);
struct device_pack move_pack(const struct move *move, int64_t index);
sluice_status device_pack_on_host(const struct device_pack *pack);

#endif
