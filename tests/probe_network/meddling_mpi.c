#include "meddling_mpi.h"

#include "support/test.h"

#include <dlfcn.h>
#include <sluice/mpi.h>
#include <sluice/sluice.h>
#include <unistd.h>

enum { MOST_RECEIVES = 256, PROBE_DATA_TAGS = 8 };

struct meddling meddling;

static struct arrival {
    const MPI_Request *request; /* NULL if the slot is free */
    char *buffer, *on_gpu;
    int bytes;
} arrivals[MOST_RECEIVES];

static char bounce[4 << 20]; /* GPU messages go one at a time */

static struct arrival *arrival_of(const MPI_Request *request)
{
    for (int i = 0; i < MOST_RECEIVES; i++)
        if (arrivals[i].request == request)
            return &arrivals[i];
    return NULL;
}

static bool is_on_gpu(const void *buffer, int bytes)
{
    if (!bytes || sluice_gpu_of(buffer) < 0)
        return false;
    require(meddling.is_cuda_aware, "an MPI that is not CUDA-aware was given GPU memory");
    meddling.gpu_messages++;
    return true;
}

static void copy_by_driver(const char *name, void *to, const void *from, int bytes)
{
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    int (*copy)(void *, const void *, size_t, void *) = driver ? dlsym(driver, name) : NULL;
    int (*finish)(void *) = driver ? dlsym(driver, "cuStreamSynchronize") : NULL;
    require(copy && finish, "the driver lacks %s", name);
    assert_int_equal(copy(to, from, (size_t)bytes, NULL), 0);
    assert_int_equal(finish(NULL), 0);
    dlclose(driver);
}

static int damage(int code, void *buffer, int bytes)
{
    if (meddling.damaged_bytes && bytes >= meddling.damaged_bytes)
        ((char *)buffer)[bytes - 1]++; /* two flips of one bit would cancel */
    return code;
}

#ifdef OPEN_MPI
int MPIX_Query_cuda_support(void); /* from mpi-ext.h */

SLUICE_API int MPIX_Query_cuda_support(void)
{
    return meddling.is_cuda_aware;
}
#else
SLUICE_API int MPIX_GPU_query_support(int gpu_type, int *is_supported)
{
    *is_supported = gpu_type == MPIX_GPU_SUPPORT_CUDA && meddling.is_cuda_aware;
    return MPI_SUCCESS;
}
#endif

SLUICE_API int MPI_Comm_split_type(MPI_Comm comm, int split_type, int key, MPI_Info info,
                                   MPI_Comm *newcomm)
{
    int rank = 0;
    PMPI_Comm_rank(comm, &rank);
    return meddling.nodes ? PMPI_Comm_split(comm, rank % meddling.nodes, key, newcomm)
                          : PMPI_Comm_split_type(comm, split_type, key, info, newcomm);
}

SLUICE_API int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag,
                         MPI_Comm comm, MPI_Request *request)
{
    if (meddling.sends_until_frozen && --meddling.sends_until_frozen == 0)
        sleep(meddling.frozen_seconds);
    if (is_on_gpu(buf, count)) {
        copy_by_driver("cuMemcpyDtoHAsync_v2", bounce, buf, count);
        buf = bounce;
    }
    const bool is_lost = dest + 1 == meddling.lost_peer && count >= meddling.lost_bytes;
    return PMPI_Isend(buf, count, datatype, is_lost ? MPI_PROC_NULL : dest, tag, comm, request);
}

SLUICE_API int MPI_Irecv(void *buf, int count, MPI_Datatype datatype, int source, int tag,
                         MPI_Comm comm, MPI_Request *request)
{
    char *on_gpu = is_on_gpu(buf, count) ? buf : NULL;
    /* The flow's own receives end in MPI_Testsome, and are left alone. */
    struct arrival *slot = arrival_of(request) ? arrival_of(request) : arrival_of(NULL);
    require(slot, "too many receives");
    *slot = (struct arrival){tag < PROBE_DATA_TAGS ? request : NULL, on_gpu ? bounce : buf, on_gpu,
                             count};
    return PMPI_Irecv(slot->buffer, count, datatype, source, tag, comm, request);
}

SLUICE_API int MPI_Test(MPI_Request *request, int *flag, MPI_Status *status)
{
    const int code = PMPI_Test(request, flag, status);
    struct arrival *arrival = *flag ? arrival_of(request) : NULL;
    if (arrival) {
        damage(code, arrival->buffer, arrival->bytes);
        if (arrival->on_gpu)
            copy_by_driver("cuMemcpyHtoDAsync_v2", arrival->on_gpu, bounce, arrival->bytes);
        arrival->request = NULL;
    }
    return code;
}

void meddling_reset(struct meddling next)
{
    meddling = next;
    memset(arrivals, 0, sizeof arrivals);
}

SLUICE_API int MPI_Bcast(void *buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm)
{
    return damage(PMPI_Bcast(buffer, count, datatype, root, comm), buffer, count);
}

SLUICE_API int MPI_Reduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype,
                          MPI_Op op, int root, MPI_Comm comm)
{
    return damage(PMPI_Reduce(sendbuf, recvbuf, count, datatype, op, root, comm), recvbuf,
                  8 * count);
}

SLUICE_API int MPI_Allreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype,
                             MPI_Op op, MPI_Comm comm)
{
    return damage(PMPI_Allreduce(sendbuf, recvbuf, count, datatype, op, comm), recvbuf, 8 * count);
}

/* Of these, only EP's sums are added as doubles and have two elements. */
SLUICE_API int MPI_Iallreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype,
                              MPI_Op op, MPI_Comm comm, MPI_Request *request)
{
    if (meddling.damaged_bytes && count == 2 && datatype == MPI_DOUBLE && op == MPI_SUM)
        ((double *)sendbuf)[1] += 0.01;
    return PMPI_Iallreduce(sendbuf, recvbuf, count, datatype, op, comm, request);
}

SLUICE_API int MPI_Alltoall(const void *sendbuf, int sendcount, MPI_Datatype sendtype,
                            void *recvbuf, int recvcount, MPI_Datatype recvtype, MPI_Comm comm)
{
    return damage(PMPI_Alltoall(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, comm),
                  recvbuf, recvcount);
}
