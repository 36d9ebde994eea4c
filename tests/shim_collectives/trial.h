/* Make a collective natively on the host, and then through the shim in each form and place. */
#ifndef SLUICE_TESTS_SHIM_COLLECTIVES_TRIAL_H
#define SLUICE_TESTS_SHIM_COLLECTIVES_TRIAL_H

#include "rig.h"

#if LARGE_COUNTS
typedef MPI_Count count_type;
typedef MPI_Aint offset_type;
#define SIZED(name) name##_c
#else
typedef int count_type;
typedef int offset_type;
#define SIZED(name) name
#endif

#if OMPI_MAJOR_VERSION == 4
#include <mpi-ext.h>
#define PERSISTENT_FORM(Name) MPIX_##Name##_init
#else
#define PERSISTENT_FORM(Name) SIZED(MPI_##Name##_init)
#endif

enum form { NATIVE, BLOCKING, NONBLOCKING, PERSISTENT };

/* Each type has six ints. Up to MOST_ELEMENTS of one fit the arena, and do not overlap. */
enum { TYPE_KINDS = 4, ELEMENT_INTS = 6, MOST_ELEMENTS = 32 };

struct setting {
    MPI_Comm comm;
    bool is_in_place;
};

struct trial {
    enum form form;
    enum place places[2]; /* by role */
    MPI_Comm comm;
    bool is_in_place, is_inter;
    int rank, ranks, peers;
    int root; /* as this rank passes it */
    bool is_root;
    int *send, *receive;
    MPI_Datatype types[TYPE_KINDS]; /* ranks list them in different orders */
    MPI_Request request;
};

/* The real MPI's own function, past the shim. */
void *native_function(const char *name);

/* Free the types while the request is in flight, and complete it; a persistent one runs twice. */
void trial_finish(struct trial *trial);

#define NAME_OF(name) #name
#define NATIVE_FORM(name) ((__typeof__(&(name)))native_function(NAME_OF(name)))

#define RUN(trial, Name, Iname, ...)                                                               \
    do {                                                                                           \
        if ((trial)->form == NATIVE)                                                               \
            assert_mpi(NATIVE_FORM(SIZED(PMPI_##Name))(__VA_ARGS__));                              \
        else if ((trial)->form == BLOCKING)                                                        \
            assert_mpi(SIZED(MPI_##Name)(__VA_ARGS__));                                            \
        else if ((trial)->form == NONBLOCKING)                                                     \
            assert_mpi(SIZED(MPI_##Iname)(__VA_ARGS__, &(trial)->request));                        \
        else                                                                                       \
            assert_mpi(PERSISTENT_FORM(Name)(__VA_ARGS__, MPI_INFO_NULL, &(trial)->request));      \
        trial_finish(trial);                                                                       \
    } while (0)

/* Both arrays must end as they do natively, gaps included. */
void compare_with_native(const char *name, void (*collective)(struct trial *),
                         struct setting setting);
#define COMPARE(collective, setting) compare_with_native(#collective, collective, setting)

#endif
