#include "net/mpi/datatype_contents.h"

#include "base/status.h"
#include "net/mpi/program_mpi.h"

#include <stdlib.h>

#if defined(OPEN_MPI) && !OMPI_ENABLE_MPI1_COMPAT
#define OLD_FORTRAN(name) OMPI_WAS_MPI_COMBINER_##name##_INTEGER
#else
#define OLD_FORTRAN(name) MPI_COMBINER_##name##_INTEGER
#endif

/* The arguments as MPI returns them, apart by their C type. */
struct envelope {
    int combiner;
    MPI_Count integer_count, address_count, large_count, type_count;
    int *integers;
    MPI_Aint *addresses;
    MPI_Count *large;
};

#if MPI_VERSION >= 4

/* Only these calls answer for a type that a large-count constructor made. */
static int read_envelope(MPI_Datatype type, struct envelope *out)
{
    return REAL(Type_get_envelope_c)(type, &out->integer_count, &out->address_count,
                                     &out->large_count, &out->type_count, &out->combiner);
}

static int read_arguments(MPI_Datatype type, struct envelope *envelope, struct contents *out)
{
    out->owns_types = true;
    return REAL(Type_get_contents_c)(
        type, envelope->integer_count, envelope->address_count, envelope->large_count,
        envelope->type_count, envelope->integers, envelope->addresses, envelope->large, out->types);
}

#else

static int read_envelope(MPI_Datatype type, struct envelope *out)
{
    int integers = 0;
    int addresses = 0;
    int types = 0;
    const int code = REAL(Type_get_envelope)(type, &integers, &addresses, &types, &out->combiner);
    out->integer_count = integers;
    out->address_count = addresses;
    out->type_count = types;
    return code;
}

typedef int lend_arguments(MPI_Datatype type, int wants_values, int *integer_count, int integers[],
                           int *address_count, MPI_Aint addresses[], int *type_count,
                           MPI_Datatype types[], int *combiner);

/*
 * Open MPI's MPI_Type_get_contents returns a fresh copy of each part, which hides that parts are
 * shared and can make a walk exponential. The function beneath it lends the parts themselves. We
 * know its signature in the releases that implement MPI 3.
 */
static lend_arguments *find_lender(void)
{
    int version = 0;
    int subversion = 0;
    REAL(Get_version)(&version, &subversion);
    return version == 3 ? mpi_extension("ompi_datatype_get_args") : NULL;
}

static int read_arguments(MPI_Datatype type, struct envelope *envelope, struct contents *out)
{
    int integers = (int)envelope->integer_count;
    int addresses = (int)envelope->address_count;
    int types = (int)envelope->type_count;
    lend_arguments *const lend = find_lender();
    out->owns_types = !lend;
    if (lend)
        return lend(type, true, &integers, envelope->integers, &addresses, envelope->addresses,
                    &types, out->types, NULL);
    return REAL(Type_get_contents)(type, integers, addresses, types, envelope->integers,
                                   envelope->addresses, out->types);
}

#endif

static bool is_predefined(int combiner)
{
    return combiner == MPI_COMBINER_NAMED || combiner == MPI_COMBINER_F90_REAL ||
           combiner == MPI_COMBINER_F90_COMPLEX || combiner == MPI_COMBINER_F90_INTEGER;
}

static int plain_combiner(int combiner)
{
    switch (combiner) {
    case OLD_FORTRAN(HVECTOR):
        return MPI_COMBINER_HVECTOR;
    case OLD_FORTRAN(HINDEXED):
        return MPI_COMBINER_HINDEXED;
    case OLD_FORTRAN(STRUCT):
        return MPI_COMBINER_STRUCT;
    default:
        return is_predefined(combiner) ? MPI_COMBINER_NAMED : combiner;
    }
}

/* Only the array constructors have both integers and large counts, which follow `ndims`. */
static void merge(const struct envelope *envelope, int64_t *arguments)
{
    const int64_t leading =
        min64(envelope->combiner == MPI_COMBINER_DARRAY ? 3 : 1, envelope->integer_count);
    for (int64_t i = 0; i < leading; i++)
        *arguments++ = envelope->integers[i];
    for (int64_t i = 0; i < envelope->large_count; i++)
        *arguments++ = envelope->large[i];
    for (int64_t i = leading; i < envelope->integer_count; i++)
        *arguments++ = envelope->integers[i];
    for (int64_t i = 0; i < envelope->address_count; i++)
        *arguments++ = envelope->addresses[i];
}

static void *zeroed_array(int64_t count, size_t size, bool *ok)
{
    void *array = calloc((size_t)count + 1, size);
    *ok = *ok && array;
    return array;
}

static sluice_status read_derived(MPI_Datatype type, struct envelope *envelope,
                                  struct contents *out)
{
    const int64_t total = envelope->integer_count + envelope->address_count + envelope->large_count;
    bool ok = true;
    envelope->integers = zeroed_array(envelope->integer_count, sizeof(int), &ok);
    envelope->addresses = zeroed_array(envelope->address_count, sizeof(MPI_Aint), &ok);
    envelope->large = zeroed_array(envelope->large_count, sizeof(MPI_Count), &ok);
    out->types = zeroed_array(envelope->type_count, sizeof(MPI_Datatype), &ok);
    out->arguments = zeroed_array(total, sizeof(int64_t), &ok);

    const sluice_status status =
        ok ? mpi_check(read_arguments(type, envelope, out), "describe a datatype")
           : fail_memory("the arguments of a datatype");
    if (!status) {
        out->type_count = envelope->type_count;
        merge(envelope, out->arguments);
    }
    free(envelope->integers);
    free(envelope->addresses);
    free(envelope->large);
    return status;
}

sluice_status contents_read(MPI_Datatype type, struct contents **out)
{
    struct contents *contents = calloc(1, sizeof *contents);
    if (!contents)
        return fail_memory("the arguments of a datatype");
    struct envelope envelope = {0};
    sluice_status status = mpi_check(read_envelope(type, &envelope), "describe a datatype");
    contents->combiner = plain_combiner(envelope.combiner);
    if (!status && contents->combiner != MPI_COMBINER_NAMED)
        status = read_derived(type, &envelope, contents);
    if (status)
        contents_free(contents);
    else
        *out = contents;
    return status;
}

void contents_free(struct contents *contents)
{
    for (int64_t i = 0; contents->owns_types && i < contents->type_count; i++) {
        struct envelope part = {0};
        if (read_envelope(contents->types[i], &part) == MPI_SUCCESS &&
            !is_predefined(part.combiner))
            REAL(Type_free)(&contents->types[i]);
    }
    free(contents->types);
    free(contents->arguments);
    free(contents);
}
