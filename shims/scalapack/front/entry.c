#include "front/entry.h"

#include <stdlib.h>

void entry_resolve(struct entry *entry, const void *caller)
{
    enum { AS_THE_DYNAMIC_LINKER = 127, TINY = 64 };
    const bool may_take_tiny = !is_small((struct extents){TINY, TINY, TINY});
    entry->tiny = may_take_tiny || sluice_shim_reports() ? 0 : TINY;
    entry->real = sluice_shim_find(entry->symbol, entry, caller);
    if (!entry->real) {
        sluice_shim_say("no library has %s: link a shared ScaLAPACK after the shim", entry->symbol);
        exit(AS_THE_DYNAMIC_LINKER);
    }
}

bool entry_request(const struct entry *entry, struct extents extents, const int descriptor[],
                   struct request *out)
{
    if (is_small(extents) || sluice_shim_is_passing())
        return false;
    *out = (struct request){.call = {.routine = entry->routine, .type = entry->type},
                            .blacs = blacs_beside(entry->real),
                            .extents = extents};
    return out->blacs && request_find_grid(out, descriptor);
}
