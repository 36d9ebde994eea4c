/*
 * One memory with a hard budget, dealt out as offsets.
 *
 * A block is given back while operations may still use it: it drains until its fence finishes.
 * When nothing else fits, a draining block is dealt out again, and its next user waits for the
 * fence. Every such wait points back in program order, so a tight budget cannot hang a run.
 */
#ifndef SLUICE_MEMORY_TIER_H
#define SLUICE_MEMORY_TIER_H

#include "base/list.h"
#include "disk/disk.h"
#include "memory/timeline.h"
#include "memory/victims.h"

enum { BLOCK_ALIGNMENT = 256, SIZE_CLASSES = 64 };

struct block {
    int64_t offset, bytes;
    ticket fence; /* to wait for before the block's first use */
    bool is_free;
    struct list by_address;
    struct list by_state; /* in a free list or the draining queue */
};

struct tier {
    struct timeline *timeline;
    char *base;
    int64_t budget;
    int64_t direct_from; /* blocks of this size or more are aligned for direct I/O */
    int64_t top;         /* no block lies beyond it */
    int64_t held, peak;  /* bytes in live and draining blocks */

    struct list blocks, draining, free[SIZE_CLASSES];
    uint64_t classes_with_free;
    int64_t draining_blocks, draining_bytes;
    /* Once more than both of these drain, reuse is preferred to raising the top. */
    int64_t slack_blocks, slack_bytes;

    struct victims victims;
    bool is_full;        /* it has had to evict */
    bool lacked_record;  /* the latest take found no memory for one, which no eviction mends */
    int64_t taken;       /* bytes, since it last evicted early */
    double taken_a_step; /* a running mean of that */
};

void tier_init(struct tier *tier, struct timeline *timeline, void *base, int64_t budget);
void tier_destroy(struct tier *tier);

static inline int64_t tier_alignment(const struct tier *tier, int64_t bytes)
{
    return bytes >= tier->direct_from ? DISK_ALIGNMENT : BLOCK_ALIGNMENT;
}

static inline int64_t tier_live(const struct tier *tier)
{
    return tier->held - tier->draining_bytes;
}

/* NULL if the live blocks leave no room, or with `lacked_record`. */
struct block *tier_take(struct tier *tier, int64_t bytes);
void tier_give_back(struct tier *tier, struct block *block, ticket fence);
/* Merge all draining blocks with their free neighbours, to undo fragmentation. */
void tier_merge(struct tier *tier);
/* With nothing in flight: let the top fall to the end of the last block that is not free. */
void tier_lower_top(struct tier *tier);

#endif
