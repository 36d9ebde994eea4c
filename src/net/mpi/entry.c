/* The two ways into libsluice_mpi: on the program's communicator, and on the whole job. */
#include "base/number.h"
#include "net/join.h"
#include "net/mpi/mpi_net.h"

#include <sluice/mpi.h>
#include <stdatomic.h>
#include <string.h>

#ifdef OPEN_MPI
static const char our_mpi[] = "Open MPI";
static const char other_library[] = "libsluice_mpi_mpich";
static const char *const other_mpis[] = {"MPICH", "MVAPICH", "Intel(R) MPI"};
#else
static const char our_mpi[] = "MPICH";
static const char other_library[] = "libsluice_mpi_openmpi";
static const char *const other_mpis[] = {"Open MPI"};
#endif

enum { PIECE_BYTES = 1 << 30 };

/* Our calls reach the program's MPI. This one takes no handle, so it is safe in any of them. */
static sluice_status check_abi(void)
{
    char version[16384] = ""; /* the other MPI's MPI_MAX_LIBRARY_VERSION_STRING may be larger */
    int length = 0;
    MPI_Get_library_version(version, &length);
    version[strcspn(version, ",\n")] = '\0';
    for (int i = 0; i < COUNT_OF(other_mpis); i++)
        if (strstr(version, other_mpis[i]))
            return sluice_fail(SLUICE_EINVAL,
                               "the program uses %s, but this libsluice_mpi was built for %s: "
                               "use %s",
                               other_mpis[i], our_mpi, other_library);
    return SLUICE_OK;
}

static bool mpi_has(int (*question)(int *))
{
    int answer = 0;
    question(&answer);
    return answer;
}

static sluice_status check_communicator(MPI_Comm comm)
{
    if (mpi_has(MPI_Finalized))
        return sluice_fail(SLUICE_EINVAL, "MPI has ended: create the flow before MPI_Finalize");
    if (!mpi_has(MPI_Initialized))
        return sluice_fail(SLUICE_EINVAL, "%s is not initialized: call MPI_Init first", our_mpi);
    if (comm == MPI_COMM_NULL)
        return sluice_fail(SLUICE_EINVAL, "a flow cannot span MPI_COMM_NULL");
    int inter = 0;
    if (MPI_Comm_test_inter(comm, &inter) != MPI_SUCCESS)
        return sluice_fail(SLUICE_EINVAL, "the communicator is not valid");
    if (inter)
        return sluice_fail(SLUICE_EINVAL, "a flow cannot span an intercommunicator: join its "
                                          "groups with MPI_Intercomm_merge");
    return SLUICE_OK;
}

sluice_status sluice_flow_create_mpi(MPI_Comm comm, const char *const settings[], sluice_flow **out)
{
    if (!out)
        return sluice_fail(SLUICE_EINVAL, "sluice_flow_create_mpi: out is NULL");
    *out = NULL;

    struct net *net = NULL;
    sluice_status status = check_abi();
    if (!status)
        status = check_communicator(comm);
    if (!status)
        status = mpi_net_open(comm, (struct mpi_net_options){PIECE_BYTES, false}, &net);
    return status ? status : sluice_private_flow_on_net(NET_ABI, net, settings, out);
}

/* The flow alone calls this MPI, one thread at a time, so it need not pay for THREAD_MULTIPLE. */
static sluice_status start_mpi(void)
{
    int provided = 0;
    if (MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided) != MPI_SUCCESS)
        return sluice_fail(SLUICE_ENETWORK, "%s failed to start", our_mpi);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    return SLUICE_OK;
}

sluice_status sluice_private_mpi_join(int abi, struct net **out)
{
    static atomic_bool started_here;
    if (abi != NET_ABI)
        return sluice_fail(SLUICE_ESYSTEM, "libsluice and libsluice_mpi are of different "
                                           "versions: install them together");
    sluice_status status = check_abi();
    if (status)
        return status;
    if (started_here || mpi_has(MPI_Finalized))
        return sluice_fail(SLUICE_EINVAL, "a launched process joins once, as MPI cannot start "
                                          "twice: keep the first flow, or use <sluice/mpi.h>");

    const struct mpi_net_options options = {PIECE_BYTES, !mpi_has(MPI_Initialized)};
    if (options.owns_mpi) {
        started_here = true;
        status = start_mpi();
    }
    return status ? status : mpi_net_open(MPI_COMM_WORLD, options, out);
}
