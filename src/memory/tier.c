#include "memory/tier.h"

#include "base/number.h"

#include <stdlib.h>

void tier_init(struct tier *tier, struct timeline *timeline, void *base, int64_t budget)
{
    *tier = (struct tier){.timeline = timeline,
                          .base = base,
                          .budget = budget,
                          .direct_from = INT64_MAX,
                          .slack_blocks = INT64_MAX};
    list_init(&tier->blocks);
    list_init(&tier->draining);
    victims_init(&tier->victims);
    for (int i = 0; i < SIZE_CLASSES; i++)
        list_init(&tier->free[i]);
}

void tier_destroy(struct tier *tier)
{
    if (!tier->timeline)
        return;
    victims_free(&tier->victims);
    for (struct list *link = tier->blocks.next; link != &tier->blocks;) {
        struct block *block = CONTAINER_OF(link, struct block, by_address);
        link = link->next;
        free(block);
    }
}

static int size_class(int64_t bytes)
{
    return 63 - __builtin_clzll((uint64_t)bytes);
}

static void add_free(struct tier *tier, struct block *block)
{
    block->is_free = true;
    list_append(&tier->free[size_class(block->bytes)], &block->by_state);
    tier->classes_with_free |= UINT64_C(1) << size_class(block->bytes);
}

static void remove_free(struct tier *tier, struct block *block)
{
    block->is_free = false;
    list_remove(&block->by_state);
    if (list_is_empty(&tier->free[size_class(block->bytes)]))
        tier->classes_with_free &= ~(UINT64_C(1) << size_class(block->bytes));
}

/* The block at `link` of the address list, if there is one and it is free. */
static struct block *free_at(struct tier *tier, struct list *link)
{
    if (link == &tier->blocks)
        return NULL;
    struct block *block = CONTAINER_OF(link, struct block, by_address);
    return block->is_free ? block : NULL;
}

static void absorb(struct tier *tier, struct block *block, struct block *neighbour)
{
    if (!neighbour)
        return;
    remove_free(tier, neighbour);
    list_remove(&neighbour->by_address);
    block->offset = min64(block->offset, neighbour->offset);
    block->bytes += neighbour->bytes;
    block->fence = tier->timeline->join(tier->timeline, block->fence, neighbour->fence);
    free(neighbour);
}

static struct block *oldest_draining(struct tier *tier)
{
    return CONTAINER_OF(tier->draining.next, struct block, by_state);
}

static void free_oldest_draining(struct tier *tier)
{
    struct block *block = oldest_draining(tier);
    list_remove(&block->by_state);
    tier->draining_blocks--;
    tier->draining_bytes -= block->bytes;
    tier->held -= block->bytes;

    /* NOLINTBEGIN(clang-analyzer-unix.Malloc): it misses that absorbed blocks leave the list */
    struct block *before = free_at(tier, block->by_address.previous);
    struct block *after = free_at(tier, block->by_address.next);
    /* NOLINTEND(clang-analyzer-unix.Malloc) */
    absorb(tier, block, before);
    absorb(tier, block, after);
    add_free(tier, block);
}

static struct block *new_block(struct tier *tier, struct list *after, int64_t offset, int64_t bytes,
                               ticket fence)
{
    struct block *block = malloc(sizeof *block);
    tier->lacked_record |= !block;
    if (block) {
        *block = (struct block){.offset = offset, .bytes = bytes, .fence = fence};
        list_insert_after(after, &block->by_address);
    }
    return block;
}

/* Make what follows the first `bytes` of a free block a free block of its own. */
static struct block *split(struct tier *tier, struct block *block, int64_t bytes)
{
    struct block *rest = new_block(tier, &block->by_address, block->offset + bytes,
                                   block->bytes - bytes, block->fence);
    if (rest) {
        remove_free(tier, block);
        block->bytes = bytes;
        add_free(tier, block);
        add_free(tier, rest);
    }
    return rest;
}

static int64_t padding(const struct tier *tier, int64_t offset, int64_t bytes)
{
    return -offset & (tier_alignment(tier, bytes) - 1);
}

static struct block *cut(struct tier *tier, struct block *block, int64_t bytes)
{
    if (padding(tier, block->offset, bytes))
        block = split(tier, block, padding(tier, block->offset, bytes));
    if (!block)
        return NULL;
    if (block->bytes > bytes)
        split(tier, block, bytes);
    remove_free(tier, block);
    return block;
}

static struct block *take_free(struct tier *tier, int64_t bytes)
{
    uint64_t classes = tier->classes_with_free & (UINT64_MAX << size_class(bytes));
    for (; classes; classes &= classes - 1) {
        struct list *candidates = &tier->free[__builtin_ctzll(classes)];
        list_for_each (link, candidates) {
            struct block *block = CONTAINER_OF(link, struct block, by_state);
            if (block->bytes >= padding(tier, block->offset, bytes) + bytes)
                return cut(tier, block, bytes);
        }
    }
    return NULL;
}

static struct block *take_from_top(struct tier *tier, int64_t bytes)
{
    struct block *block = free_at(tier, tier->blocks.previous);
    const int64_t offset = block ? block->offset : tier->top;
    const int64_t padded = padding(tier, offset, bytes) + bytes;
    if (padded > tier->budget - offset)
        return NULL;

    if (block)
        remove_free(tier, block);
    else
        block = new_block(tier, tier->blocks.previous, offset, padded, 0);
    if (!block)
        return NULL;
    block->bytes = padded;
    tier->top = offset + padded;
    add_free(tier, block);
    return cut(tier, block, bytes);
}

struct block *tier_take(struct tier *tier, int64_t bytes)
{
    bytes = round_up(bytes, tier_alignment(tier, bytes));
    tier->lacked_record = false;
    while (!list_is_empty(&tier->draining) &&
           tier->timeline->finished(tier->timeline, oldest_draining(tier)->fence))
        free_oldest_draining(tier);

    for (;;) {
        const bool too_slack =
            tier->draining_blocks > tier->slack_blocks && tier->draining_bytes > tier->slack_bytes;
        struct block *block = take_free(tier, bytes);
        if (!block && !too_slack)
            block = take_from_top(tier, bytes);
        if (block) {
            tier->held += block->bytes;
            tier->taken += block->bytes;
            tier->peak = max64(tier->peak, tier->held);
            return block;
        }
        if (!tier->draining_blocks)
            return NULL;
        free_oldest_draining(tier);
    }
}

void tier_give_back(struct tier *tier, struct block *block, ticket fence)
{
    block->fence = fence;
    tier->draining_blocks++;
    tier->draining_bytes += block->bytes;
    if (fence)
        list_append(&tier->draining, &block->by_state);
    else
        list_insert_after(&tier->draining, &block->by_state);
}

void tier_merge(struct tier *tier)
{
    while (tier->draining_blocks)
        free_oldest_draining(tier);
}

void tier_lower_top(struct tier *tier)
{
    struct block *last = free_at(tier, tier->blocks.previous);
    if (!last)
        return;
    tier->top = last->offset;
    remove_free(tier, last);
    list_remove(&last->by_address);
    free(last);
}
