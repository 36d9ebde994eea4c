/* Short stand-ins for what the ranks must agree on. */
#ifndef SLUICE_FLOW_DIGEST_H
#define SLUICE_FLOW_DIGEST_H

#include "base/random.h"

/* A digest starts as 0. */
static inline uint64_t digest_add(uint64_t digest, int64_t value)
{
    uint64_t state = digest + (uint64_t)value;
    return random_next(&state);
}

/* So few bits that a sum over all ranks cannot overflow. */
static inline int64_t digest_cut(uint64_t digest)
{
    return (int64_t)(digest & UINT32_MAX);
}

#endif
