/* All this is only a hint, so types that share a slot and threads that race do no harm. */
#include "fresh.h"

enum { SLOT_BITS = 10 };

static struct slot {
    _Atomic uintptr_t type;
    atomic_int uses_left;
} slots[1 << SLOT_BITS];

static atomic_long freed_types;

static struct slot *slot_of(MPI_Datatype type)
{
    return &slots[hash_handle((uintptr_t)type, SLOT_BITS)];
}

void fresh_note_freed(void)
{
    freed_types++;
}

bool fresh_use(MPI_Datatype type, MPI_Count count)
{
    struct slot *slot = slot_of(type);
    return slot->uses_left > 0 && slot->type == (uintptr_t)type && count <= FRESH_MOST_COUNT &&
           slot->uses_left-- > 0;
}

void fresh_expect_reuse(MPI_Datatype type)
{
    slot_of(type)->uses_left = 0;
}

/* Handles are reused at once, so only this call tells a new type from the last. */
SHIM_EXPORT(Type_commit, (MPI_Datatype * type))
{
    const int code = REAL(Type_commit)(type);
    if (!code && freed_types >= FRESH_AFTER_FREED_TYPES && shim.host_packing != PACK_ALWAYS) {
        struct slot *slot = slot_of(*type);
        slot->type = (uintptr_t)*type;
        slot->uses_left = FRESH_USES;
    }
    return code;
}
