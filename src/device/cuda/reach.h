/* Whether a kernel may use an address, and by which address of its own. */
#ifndef SLUICE_DEVICE_CUDA_REACH_H
#define SLUICE_DEVICE_CUDA_REACH_H

#include "device/cuda/buffers.h"

enum { REACH_RECENT = 8 };

struct reach {
    struct binding on;
    const struct buffers *own; /* may be NULL */
    struct reachable recent[REACH_RECENT];
    int queries; /* since it last forgot */
};

/*
 * What to add to the addresses from `first` to `last`, of which it checks these two. The message of
 * a failure calls them `what`.
 */
sluice_status reach_span(struct reach *reach, uintptr_t first, uintptr_t last, const char *what,
                         uintptr_t *shift);

/* Call it whenever an allocation that it has seen might be freed. */
static inline void reach_forget(struct reach *reach)
{
    reach->queries = 0;
}

#endif
