/*
 * The kernel that serves a batch of packs and unpacks. Neighbouring threads take neighbouring words
 * of the packed form, and find where each belongs by walking down the layout.
 * This file is also valid C, which is how the tests run it without a GPU.
 */
#include "device/cuda/pack_args.h"

#ifdef __CUDACC__
#define KERNEL extern "C" __global__ __launch_bounds__(PACK_THREADS, 4)
#define INLINE static __device__ __forceinline__
#define UNROLLED _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")
#define READ(type, address) (*(const type *)__cvta_global_to_generic(address))
#define WRITABLE(type, address) ((type *)__cvta_global_to_generic(address))

/* True for one thread of the block, once all have come here. */
INLINE bool gather_block(void)
{
    __syncthreads();
    return threadIdx.x == 0;
}
#endif

enum { AT_ONCE = 4 }; /* the words that a thread has in flight */

#define for_unrolled(k) UNROLLED for (int(k) = 0; (k) < AT_ONCE; (k)++)

/* A byte on its way down: packed byte `at` of a node whose first byte lies at `address`. */
struct spot {
    uint64_t at, address;
};

/* The product with the inverse falls short of the quotient by at most one. */
INLINE uint64_t divide(uint64_t *value, const struct pack_node *node, bool fits_32_bits)
{
    if (fits_32_bits) {
        const uint32_t unit = (uint32_t)node->unit;
        const uint32_t guess = __umulhi((uint32_t)*value, (uint32_t)(node->inverse >> 32));
        const uint32_t rest = (uint32_t)*value - guess * unit;
        *value = rest >= unit ? rest - unit : rest;
        return guess + (rest >= unit);
    }
    const uint64_t guess = __umul64hi(*value, node->inverse);
    const uint64_t rest = *value - guess * node->unit;
    *value = rest >= node->unit ? rest - node->unit : rest;
    return guess + (rest >= node->unit);
}

INLINE uint64_t offset_of_child(const struct pack_node *node, uint64_t table, uint64_t index)
{
    if (node->kind == NODE_STRIDED)
        return index * node->stride;
    if (node->kind == NODE_SHORT_INDEXED)
        return (uint64_t)(int64_t)READ(int32_t, table + 4 * index);
    return READ(uint64_t, table + 8 * index);
}

/* The address of the entry that holds packed byte `at`. The guide leaves few to choose from. */
INLINE uint64_t find_entry(const struct pack_node *list, uint64_t entries, uint64_t at)
{
    const uint64_t guide = list->guide + 4 * (at >> list->shift);
    uint32_t low = READ(uint32_t, guide);
    for (uint32_t high = READ(uint32_t, guide + 4); low < high;) {
        const uint32_t middle = high - (high - low) / 2;
        if (READ(uint64_t, entries + middle * sizeof(struct pack_entry)) <= at)
            low = middle;
        else
            high = middle - 1;
    }
    return entries + low * sizeof(struct pack_entry);
}

INLINE void enter_entry(const struct pack_entry *entry, struct spot *spot)
{
    spot->at -= entry->start;
    spot->address += entry->offset;
}

INLINE void descend_alone(uint64_t place, struct spot *spot)
{
    while (place) {
        const struct pack_node node = READ(struct pack_node, place);
        const uint64_t table = place + sizeof node;
        if (node.kind == NODE_LIST) {
            const struct pack_entry entry =
                READ(struct pack_entry, find_entry(&node, table, spot->at));
            enter_entry(&entry, spot);
            place = entry.child;
        } else {
            spot->address += offset_of_child(&node, table, divide(&spot->at, &node, false));
            place = node.child;
        }
    }
}

INLINE void enter_children(const struct pack_node *node, uint64_t table, struct spot spots[AT_ONCE])
{
    uint64_t indices[AT_ONCE];
    uint64_t bits = node->unit;
    for_unrolled (k)
        bits |= spots[k].at;
    if (bits >> 32) {
        for_unrolled (k)
            indices[k] = divide(&spots[k].at, node, false);
    } else {
        for_unrolled (k)
            indices[k] = divide(&spots[k].at, node, true);
    }
    for_unrolled (k)
        spots[k].address += offset_of_child(node, table, indices[k]);
}

/* Returns 0 at a run, or the list in which the spots part ways. Until then their loads overlap. */
INLINE uint64_t descend_together(uint64_t place, struct spot spots[AT_ONCE])
{
    while (place) {
        const struct pack_node node = READ(struct pack_node, place);
        const uint64_t table = place + sizeof node;
        if (node.kind != NODE_LIST) {
            enter_children(&node, table, spots);
            place = node.child;
            continue;
        }
        const uint64_t found = find_entry(&node, table, spots[0].at);
        const struct pack_entry entry = READ(struct pack_entry, found);
        const uint64_t size = READ(uint64_t, found + sizeof entry) - entry.start;
        bool are_apart = false;
        for_unrolled (k)
            are_apart |= spots[k].at - entry.start >= size;
        if (are_apart)
            break;
        for_unrolled (k)
            enter_entry(&entry, &spots[k]);
        place = entry.child;
    }
    return place;
}

/* All loads come before the first store, which the compiler could not arrange by itself. */
#define DEFINE_MOVE(name, type)                                                                    \
    INLINE void name(const uint64_t to[AT_ONCE], const uint64_t from[AT_ONCE], int count)          \
    {                                                                                              \
        type words[AT_ONCE] = {0};                                                                 \
        for_unrolled (k)                                                                           \
            if (k < count)                                                                         \
                words[k] = READ(type, from[k]);                                                    \
        for_unrolled (k)                                                                           \
            if (k < count)                                                                         \
                *WRITABLE(type, to[k]) = words[k];                                                 \
    }

DEFINE_MOVE(move_1, uint8_t)
DEFINE_MOVE(move_2, uint16_t)
DEFINE_MOVE(move_4, uint32_t)
DEFINE_MOVE(move_8, uint64_t)
DEFINE_MOVE(move_16, uint4)

INLINE void move(const uint64_t to[AT_ONCE], const uint64_t from[AT_ONCE], int count, uint32_t word)
{
    if (word == 16)
        move_16(to, from, count);
    else if (word == 8)
        move_8(to, from, count);
    else if (word == 4)
        move_4(to, from, count);
    else if (word == 2)
        move_2(to, from, count);
    else
        move_1(to, from, count);
}

/* This thread's words among `bytes` packed bytes from `first`. */
INLINE void move_range(const struct pack_request *request, uint64_t first, uint32_t bytes,
                       uint32_t word)
{
    const uint32_t step = PACK_THREADS * word;
    for (uint32_t done = threadIdx.x * word; done < bytes; done += AT_ONCE * step) {
        struct spot spots[AT_ONCE];
        int count = 0;
        for_unrolled (k) {
            const bool exists = done + k * step < bytes;
            spots[k].at = first + (exists ? done + k * step : done);
            spots[k].address = request->items;
            count += exists;
        }
        const uint64_t fork = descend_together(request->node, spots);

        uint64_t to[AT_ONCE];
        uint64_t from[AT_ONCE];
        for_unrolled (k) {
            if (fork && k < count)
                descend_alone(fork, &spots[k]);
            const uint64_t item = spots[k].address + spots[k].at;
            const uint64_t packed = request->packed + first + (done + k * step);
            to[k] = request->unpacks ? item : packed;
            from[k] = request->unpacks ? packed : item;
        }
        move(to, from, count, word);
    }
}

INLINE uint64_t clamp(uint64_t value, uint64_t least, uint64_t most)
{
    return value < least ? least : value > most ? most : value;
}

/* Whole words, and single bytes at the ragged ends of the request. */
INLINE void move_share(const struct pack_request *request, uint64_t share)
{
    const uint64_t start = request->first / WIDEST_WORD * WIDEST_WORD +
                           (uint64_t)(blockIdx.x - request->first_block) * share;
    const uint64_t end = clamp(start + share, request->first, request->end);
    const uint64_t mask = request->word - 1;
    ROLLED
    for (uint64_t at = clamp(start, request->first, end); at < end;) {
        const bool is_ragged = (at & mask) || end - at <= mask;
        const uint64_t next = is_ragged ? clamp((at | mask) + 1, at, end) : end & ~mask;
        move_range(request, at, (uint32_t)(next - at), is_ragged ? 1 : request->word);
        at = next;
    }
}

/* The fences keep the host from seeing the flag before any of the bytes. */
INLINE void signal_if_last(uint64_t flag, uint64_t counter, uint32_t blocks)
{
    __threadfence_system();
    if (gather_block() && atomicInc(WRITABLE(unsigned, counter), blocks - 1) == blocks - 1) {
        __threadfence_system();
        *WRITABLE(volatile uint32_t, flag) = 1;
    }
}

KERNEL void fused_pack(const struct pack_args args)
{
    int index = 0;
    for (int step = BATCH_MOST / 2; step > 0; step /= 2)
        if (index + step < args.count && args.requests[index + step].first_block <= blockIdx.x)
            index += step;
    const struct pack_request request = args.requests[index];
    move_share(&request, args.share);
    if (args.flags)
        signal_if_last(args.flags + 4 * index, args.counters + 4 * index, request.blocks);
}
