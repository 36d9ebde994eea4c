/* A binary heap of 64-bit keys, least first, whose owner knows a bound on its size. */
#ifndef SLUICE_BASE_HEAP_H
#define SLUICE_BASE_HEAP_H

#include <stdint.h>

#define HEAP_EMPTY UINT64_MAX

struct heap {
    uint64_t *keys;
    int64_t count;
};

static inline uint64_t heap_least(const struct heap *heap)
{
    return heap->count ? heap->keys[0] : HEAP_EMPTY;
}

static inline void heap_sift_up(uint64_t *keys, int64_t hole, uint64_t key)
{
    for (; hole > 0 && key < keys[(hole - 1) / 2]; hole = (hole - 1) / 2)
        keys[hole] = keys[(hole - 1) / 2];
    keys[hole] = key;
}

static inline void heap_push(struct heap *heap, uint64_t key)
{
    heap_sift_up(heap->keys, heap->count++, key);
}

/* The hole sinks to a leaf first, which needs no unpredictable branch. */
static inline uint64_t heap_pop(struct heap *heap)
{
    uint64_t *keys = heap->keys;
    const uint64_t least = keys[0];
    const int64_t count = --heap->count;
    int64_t hole = 0;
    for (int64_t child = 1; child < count; child = 2 * hole + 1) {
        child += keys[child + 1] < keys[child];
        keys[hole] = keys[child];
        hole = child;
    }
    if (hole < count)
        heap_sift_up(keys, hole, keys[count]);
    return least;
}

#endif
