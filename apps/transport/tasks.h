/*
 * A task's value is its struct of work.h, followed by notes of which tile each pointer in it stands
 * for. The same binding then serves the cores and the GPUs.
 */
#ifndef TRANSPORT_TASKS_H
#define TRANSPORT_TASKS_H

#include "work.h"

enum { MOST_TILES = 12, MOST_POINTERS = 16 };
enum work_kind { WORK_EMIT, WORK_SWEEP, WORK_COMBINE, WORK_TALLY, WORK_PRODUCTS };

struct work {
    enum work_kind kind;
    int pointer_count;
    union {
        struct emit emit;
        struct sweep sweep;
        struct combine combine;
        struct tally tally;
        struct products products;
    };
    struct pointer {
        int16_t field; /* its offset in this struct */
        int16_t tile;
        int64_t doubles; /* into the tile */
    } pointers[MOST_POINTERS];
};

/* A task under construction. Set `work.kind` and its struct, and leave the rest zero. */
struct job {
    struct work work;
    int tile_count;
    sluice_arg args[MOST_TILES + 3];
};

/* Add a tile. `field`, a pointer within the job's work, will point `doubles` into it. */
void job_add(struct job *job, sluice_arg tile, const void *field, int64_t doubles);

/* Another pointer into the tile that was added last. */
void job_point(struct job *job, const void *field, int64_t doubles);

/* `site` is a SLUICE_AT. */
void job_submit(struct job *job, sluice_flow *flow, sluice_arg site, double flops);

/* For sluice_reduce() over tiles of sums. */
extern const sluice_kernel merge_sums;

#endif
