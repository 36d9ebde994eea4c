/* Operations on the masks of placement.h. */
#ifndef SLUICE_MACHINE_CPU_MASK_H
#define SLUICE_MACHINE_CPU_MASK_H

#include "base/number.h"
#include "machine/placement.h"

static inline bool cpu_mask_has(const struct cpu_mask *mask, int cpu)
{
    return mask->words[cpu / 64] >> (cpu % 64) & 1;
}

static inline void cpu_mask_add(struct cpu_mask *mask, int cpu)
{
    mask->words[cpu / 64] |= UINT64_C(1) << (cpu % 64);
}

static inline void cpu_mask_unite(struct cpu_mask *mask, const struct cpu_mask *other)
{
    for (int i = 0; i < COUNT_OF(mask->words); i++)
        mask->words[i] |= other->words[i];
}

static inline void cpu_mask_restrict(struct cpu_mask *mask, const struct cpu_mask *other)
{
    for (int i = 0; i < COUNT_OF(mask->words); i++)
        mask->words[i] &= other->words[i];
}

static inline void cpu_mask_remove(struct cpu_mask *mask, const struct cpu_mask *other)
{
    for (int i = 0; i < COUNT_OF(mask->words); i++)
        mask->words[i] &= ~other->words[i];
}

static inline int cpu_mask_count(const struct cpu_mask *mask)
{
    int count = 0;
    for (int i = 0; i < COUNT_OF(mask->words); i++)
        count += __builtin_popcountll(mask->words[i]);
    return count;
}

static inline bool cpu_masks_meet(const struct cpu_mask *a, const struct cpu_mask *b)
{
    for (int i = 0; i < COUNT_OF(a->words); i++)
        if (a->words[i] & b->words[i])
            return true;
    return false;
}

#endif
