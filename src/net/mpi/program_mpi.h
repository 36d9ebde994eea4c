/* Questions to the MPI that the program runs with. All is inline, as the shim compiles it too. */
#ifndef SLUICE_NET_MPI_PROGRAM_MPI_H
#define SLUICE_NET_MPI_PROGRAM_MPI_H

#include "base/number.h"

#include <dlfcn.h>
#include <sluice/mpi.h>
#include <string.h>

/* The shim links no MPI, and has its own way to reach a function. */
#ifndef REAL
#define REAL(name) MPI_##name
#endif

#ifdef OPEN_MPI
#define OUR_MPI "Open MPI"
#define OTHER_LIBRARY "libsluice_mpi_mpich"
#define OTHER_MPIS "MPICH", "MVAPICH", "Intel(R) MPI"
#else
#define OUR_MPI "MPICH"
#define OTHER_LIBRARY "libsluice_mpi_openmpi"
#define OTHER_MPIS "Open MPI"
#endif

/* This call takes no handle, so it is safe in any MPI. */
static inline bool mpi_calls_itself(const char *name)
{
    char version[16384]; /* the other MPI's MPI_MAX_LIBRARY_VERSION_STRING may be larger */
    int length = 0;
    version[0] = '\0';
    REAL(Get_library_version)(version, &length);
    version[strcspn(version, ",\n")] = '\0';
    return strstr(version, name);
}

static inline sluice_status mpi_check_abi(void)
{
    static const char *const others[] = {OTHER_MPIS};
    for (int i = 0; i < COUNT_OF(others); i++)
        if (mpi_calls_itself(others[i]))
            return sluice_fail(SLUICE_EINVAL,
                               "the program uses %s, but this libsluice_mpi was built for " OUR_MPI
                               ": use " OTHER_LIBRARY,
                               others[i]);
    return SLUICE_OK;
}

static inline bool mpi_has(int (*question)(int *))
{
    int answer = 0;
    question(&answer);
    return answer;
}

/* Whether MPI can take our handles now. `what` is being created, such as "flow". */
static inline sluice_status mpi_check_running(const char *what)
{
    const sluice_status status = mpi_check_abi();
    if (status)
        return status;
    if (mpi_has(REAL(Finalized)))
        return sluice_fail(SLUICE_EINVAL, "MPI has ended: create the %s before MPI_Finalize", what);
    if (!mpi_has(REAL(Initialized)))
        return sluice_fail(SLUICE_EINVAL, OUR_MPI " is not initialized: call MPI_Init first");
    return SLUICE_OK;
}

static inline sluice_status mpi_check_communicator(MPI_Comm comm, const char *what)
{
    const sluice_status status = mpi_check_running(what);
    if (status)
        return status;
    if (comm == MPI_COMM_NULL)
        return sluice_fail(SLUICE_EINVAL, "a %s cannot span MPI_COMM_NULL", what);
    int inter = 0;
    if (REAL(Comm_test_inter)(comm, &inter) != MPI_SUCCESS)
        return sluice_fail(SLUICE_EINVAL, "the communicator is not valid");
    if (inter)
        return sluice_fail(SLUICE_EINVAL,
                           "a %s cannot span an intercommunicator: join its groups with "
                           "MPI_Intercomm_merge",
                           what);
    return SLUICE_OK;
}

/* Turn MPI's result into a status, with the message "MPI failed to `action`" and the cause. */
static inline sluice_status mpi_check(int code, const char *action)
{
    if (code == MPI_SUCCESS)
        return SLUICE_OK;
    char cause[MPI_MAX_ERROR_STRING] = "";
    int length = 0;
    REAL(Error_string)(code, cause, &length);
    sluice_fail(SLUICE_ENETWORK, "MPI failed to %s: %s", action, cause);
    return SLUICE_ENETWORK;
}

static inline int mpi_tag_limit(void)
{
    enum { GUARANTEED = 32767 };
    int *bound = NULL;
    int found = 0;
    REAL(Comm_get_attr)(MPI_COMM_WORLD, MPI_TAG_UB, (void *)&bound, &found);
    return found ? *bound : GUARANTEED;
}

/* A function that only some MPIs have, or NULL. MPI may have come by dlopen(RTLD_LOCAL). */
static inline void *mpi_extension(const char *name)
{
    void *function = dlsym(RTLD_DEFAULT, name);
    Dl_info home;
    if (function || !dladdr((void *)REAL(Initialized), &home))
        return function;
    void *library = dlopen(home.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    if (library) {
        function = dlsym(library, name);
        dlclose(library);
    }
    return function;
}

#endif
