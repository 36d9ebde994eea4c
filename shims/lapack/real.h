/* Finding the routine that a call would have reached without the shim. */
#ifndef SLUICE_SHIM_REAL_H
#define SLUICE_SHIM_REAL_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/*
 * Modules that were loaded with RTLD_LOCAL may each have a BLAS of their own, so a real routine
 * serves a range of callers. Bindings are never changed or freed.
 */
struct binding {
    uintptr_t first_caller, last_caller;
    void *real;
    bool has_wide_integers;
    const struct binding *next;
};

typedef const struct binding *_Atomic binding_list;

/* Adds the binding for `caller`. If there is no real routine, it ends the process. */
const struct binding *binding_add(binding_list *list, const char *symbol, const void *caller);

static inline const struct binding *binding_for(binding_list *list, const char *symbol,
                                                const void *caller)
{
    const uintptr_t address = (uintptr_t)caller;
    const struct binding *binding = atomic_load_explicit(list, memory_order_acquire);
    for (; binding; binding = binding->next)
        if (address >= binding->first_caller && address <= binding->last_caller)
            return binding;
    return binding_add(list, symbol, caller);
}

#endif
