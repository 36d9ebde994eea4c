/*
 * Packing on a GPU. A launch costs more than a small pack, so a packer collects requests of any mix
 * of layouts and serves them with one kernel. It needs no flow. One thread at a time calls it.
 *
 * Pending requests are launched once they reach a threshold in bytes or fill the ring, when a
 * request names another stream, and at each flush, test and wait. They run on their stream, after
 * what it holds at that moment, and in no order among themselves: flush between two that touch the
 * same bytes, unless both only read them.
 */
#ifndef SLUICE_PACKER_H
#define SLUICE_PACKER_H

#include <sluice/layout.h>
#include <stdbool.h>

SLUICE_BEGIN_DECLS

typedef struct sluice_packer sluice_packer;

/** Names a request. It needs no freeing, and 0 is always finished. */
typedef int64_t sluice_ticket;

/**
 * CUDA's number for the GPU whose memory, managed memory included, holds `address`; or -1 for the
 * host. It never loads or starts CUDA, and costs one pointer query if the program has done so.
 */
SLUICE_API int sluice_gpu_of(const void *address);

/** A packer in the primary context of the GPU that CUDA numbers `gpu`. */
SLUICE_API sluice_status sluice_packer_create(int gpu, sluice_packer **out);

/** Finish all requests, and free the packer with its buffers. NULL is allowed. */
SLUICE_API void sluice_packer_destroy(sluice_packer *packer);

/**
 * Request what sluice_pack() does, on `stream`: a `cudaStream_t` or `CUstream`, where NULL is the
 * legacy default stream. The items and `packed` are in this GPU's memory or in pinned host memory,
 * and must stay until the request is finished, as must the stream. It does not wait for the GPU.
 * `ticket` may be NULL.
 */
SLUICE_API sluice_status sluice_packer_pack(sluice_packer *packer, sluice_items from, int64_t first,
                                            int64_t bytes, void *packed, void *stream,
                                            sluice_ticket *ticket);

/** As sluice_packer_pack(), for sluice_unpack(). */
SLUICE_API sluice_status sluice_packer_unpack(sluice_packer *packer, sluice_items to, int64_t first,
                                              int64_t bytes, const void *packed, void *stream,
                                              sluice_ticket *ticket);

/** Launch the pending requests, so that later work on their stream follows them. */
SLUICE_API sluice_status sluice_packer_flush(sluice_packer *packer);

/**
 * Flush, and say whether the request is finished, which it may be while others in its launch go on.
 * The host, a network and all streams then see its bytes. A fault of the GPU fails all later calls.
 */
SLUICE_API sluice_status sluice_packer_test(sluice_packer *packer, sluice_ticket ticket,
                                            bool *is_finished);

/** Test until the request is finished. It does not wait for later work, or other streams. */
SLUICE_API sluice_status sluice_packer_wait(sluice_packer *packer, sluice_ticket ticket);

typedef enum sluice_buffer_place { SLUICE_PINNED = 0, SLUICE_ON_GPU = 1 } sluice_buffer_place;

/** A buffer for packed bytes. Those given back are lent again, as freeing would stall the GPU. */
SLUICE_API sluice_status sluice_packer_borrow(sluice_packer *packer, sluice_buffer_place place,
                                              int64_t bytes, void **out);

/** No unfinished request may use the buffer. NULL is allowed. */
SLUICE_API void sluice_packer_give_back(sluice_packer *packer, void *buffer);

/** The number of fused launches so far. */
SLUICE_API int64_t sluice_packer_launches(const sluice_packer *packer);

SLUICE_END_DECLS
#endif
