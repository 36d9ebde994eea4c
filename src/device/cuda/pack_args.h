/* The argument of pack_kernel.cu and its encoding of layouts, shared between it and the host. */
#ifndef SLUICE_DEVICE_CUDA_PACK_ARGS_H
#define SLUICE_DEVICE_CUDA_PACK_ARGS_H

#include <assert.h>
#include <stdint.h>

enum {
    BATCH_MOST = 64, /* requests in a launch */
    PACK_THREADS = 256,
    WIDEST_WORD = 16
};

/* Addresses are the GPU's, and their sums wrap. A run has no node: its address is 0. */

enum node_kind {
    NODE_STRIDED,
    NODE_INDEXED,       /* followed by its offsets, as int64_t */
    NODE_SHORT_INDEXED, /* the same, as int32_t */
    NODE_LIST           /* followed by its entries, and one more that starts at its end */
};

struct __attribute__((aligned(16))) pack_node {
    uint64_t unit, inverse; /* the size of the child, and (2^64 - 1) / unit */
    uint64_t stride, child;
    /* Of a list: element i of this uint32_t array is the entry that holds byte i << shift. */
    uint64_t guide;
    int32_t shift, kind;
};

struct pack_entry {
    uint64_t start, offset, child;
};

struct pack_request {
    uint64_t node, items;
    uint64_t packed;     /* where packed byte 0 would be */
    uint64_t first, end; /* the packed bytes to move */
    uint32_t first_block, blocks;
    uint32_t word; /* in bytes */
    uint32_t unpacks;
};

struct pack_args {
    /* Each block takes this many packed bytes, counted from a multiple of WIDEST_WORD. */
    uint64_t share;
    /* A uint32_t for each request, all zero; or 0, for a launch that signals nothing. */
    uint64_t flags;    /* in mapped host memory */
    uint64_t counters; /* of finished blocks, in device memory; they return to zero */
    int32_t count, padding;
    struct pack_request requests[BATCH_MOST];
};

/* The driver cannot check that the host and the kernel agree on these. */
static_assert(sizeof(struct pack_node) == 48 && sizeof(struct pack_entry) == 24 &&
                  sizeof(struct pack_args) == 32 + 56 * BATCH_MOST &&
                  sizeof(struct pack_args) <= 4096,
              "the layout of the kernel's argument");

#endif
