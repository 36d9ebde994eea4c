/*
 * The program's own MPI. The shim links none, so that preloading it loads nothing into a shell and
 * never puts a second MPI beside the program's. Call every MPI function as REAL(Comm_size)(...).
 *
 * Open MPI's handles, such as MPI_BYTE, are addresses in its library. Here they too are looked up
 * on first use, so they cannot initialize a static variable. The first look-up ends the program,
 * with a message, if its MPI has another ABI.
 */
#ifndef SHIM_REAL_H
#define SHIM_REAL_H

#include <mpi.h>
#include <stdatomic.h>
#include <stdbool.h>

#define HAS_LARGE_COUNTS (MPI_VERSION >= 4) /* the calls whose names end in _c */
#define HAS_MPI_4_1 (MPI_VERSION > 4 || (MPI_VERSION == 4 && MPI_SUBVERSION >= 1))

/* These also find an MPI that came by dlopen(RTLD_LOCAL). A missing name ends the program. */
void *real_function(const char *name);
void *real_variable(const char *name);

static inline void *real_cached(void *_Atomic *cache, void *(*find)(const char *), const char *name)
{
    void *address = atomic_load_explicit(cache, memory_order_relaxed);
    if (__builtin_expect(!address, 0)) {
        address = find(name);
        atomic_store_explicit(cache, address, memory_order_relaxed);
    }
    return address;
}

#define REAL_LOOKUP(find, name)                                                                    \
    __extension__({                                                                                \
        static void *_Atomic real_cache;                                                           \
        real_cached(&real_cache, find, name);                                                      \
    })

#define REAL(name) ((__typeof__(&PMPI_##name))REAL_LOOKUP(real_function, "PMPI_" #name))

#ifdef OPEN_MPI
#undef OMPI_PREDEFINED_GLOBAL
#define OMPI_PREDEFINED_GLOBAL(type, global) ((type)REAL_LOOKUP(real_variable, #global))
#endif

#endif
