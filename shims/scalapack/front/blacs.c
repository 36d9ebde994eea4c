#include "front/blacs.h"

#include "lapack/shared.h"

#include <pthread.h>
#include <string.h>

static struct blacs found;

static void *find(const char *name, const void *routine, const char **missing)
{
    void *function = sluice_shim_find(name, &found, routine);
    if (!function)
        *missing = name;
    return function;
}

/* This call takes no handle, so it is safe in any MPI. */
static bool is_our_mpi(int (*get_version)(char *, int *))
{
    char version[16384] = ""; /* the other MPI's MPI_MAX_LIBRARY_VERSION_STRING may be larger */
    int length = 0;
    get_version(version, &length);
    version[strcspn(version, ",\n")] = '\0';
#ifdef OPEN_MPI
    return !strstr(version, "MPICH") && !strstr(version, "MVAPICH") &&
           !strstr(version, "Intel(R) MPI");
#else
    return !strstr(version, "Open MPI");
#endif
}

static bool look_up(const void *routine)
{
    const char *missing = NULL;
    found.gridinfo = find("Cblacs_gridinfo", routine, &missing);
    found.get = find("Cblacs_get", routine, &missing);
    found.to_system = find("Cblacs2sys_handle", routine, &missing);
    found.largest = find("Cigamx2d", routine, &missing);
    int (*get_version)(char *, int *) = find("PMPI_Get_library_version", routine, &missing);
    if (missing)
        sluice_shim_say("ScaLAPACK's calls are all forwarded, as %s is in no shared library",
                        missing);
    else if (!is_our_mpi(get_version))
        sluice_shim_say("ScaLAPACK's calls are all forwarded, as the program's MPI is not that of "
                        "libsluice_shim_scalapack_" FLAVOUR ".so: load the other shim");
    else
        return true;
    return false;
}

const struct blacs *blacs_beside(const void *routine)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static bool has_looked;
    static bool is_usable;
    pthread_mutex_lock(&lock);
    if (!has_looked)
        is_usable = look_up(routine);
    has_looked = true;
    pthread_mutex_unlock(&lock);
    return is_usable ? &found : NULL;
}

void blacs_combine(const struct blacs *blacs, int context, int values[], int count)
{
    enum { NOT_WANTED = -1, TO_ALL = -1 };
    int where = 0;
    blacs->largest(context, "All", " ", count, 1, values, count, &where, &where, NOT_WANTED, TO_ALL,
                   TO_ALL);
}

MPI_Comm blacs_communicator(const struct blacs *blacs, int context)
{
    enum { SYSTEM_HANDLE = 10 };
    int handle = 0;
    blacs->get(context, SYSTEM_HANDLE, &handle);
    return blacs->to_system(handle);
}
