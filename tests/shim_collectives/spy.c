#include "spy.h"

#include <cuda.h>
#include <stdlib.h>
#include <string.h>

static struct sighting last;

struct sighting spy_saw(void)
{
    return last;
}

static int see(const void *send, const void *receive, int count, MPI_Datatype type)
{
    MPI_Count lower = 0;
    last = (struct sighting){.send = send, .receive = receive, .count = count};
    PMPI_Type_size_x(type, &last.type_size);
    return PMPI_Type_get_extent_x(type, &lower, &last.type_extent);
}

/* It copies blocks without gaps, from host to host or from GPU to GPU. */
int PMPI_Alltoall(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                  int recvcount, MPI_Datatype recvtype, MPI_Comm comm)
{
    (void)recvcount, (void)recvtype, (void)comm;
    see(sendbuf, recvbuf, sendcount, sendtype);
    const size_t bytes = sendcount * last.type_size;
    CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
    unsigned kind = 0;
    if (cuPointerGetAttributes(1, &attribute, (void *[]){&kind}, (CUdeviceptr)sendbuf))
        abort();
    if (kind != CU_MEMORYTYPE_DEVICE)
        memcpy(recvbuf, sendbuf, bytes);
    else if (cuMemcpyDtoDAsync((CUdeviceptr)recvbuf, (CUdeviceptr)sendbuf, bytes, NULL) ||
             cuStreamSynchronize(NULL))
        abort();
    return MPI_SUCCESS;
}

int PMPI_Neighbor_alltoallv(const void *sendbuf, const int sendcounts[], const int sdispls[],
                            MPI_Datatype sendtype, void *recvbuf, const int recvcounts[],
                            const int rdispls[], MPI_Datatype recvtype, MPI_Comm comm)
{
    (void)sdispls, (void)recvcounts, (void)rdispls, (void)recvtype, (void)comm;
    return see(sendbuf, recvbuf, sendcounts[0], sendtype);
}

int PMPI_Bcast(void *buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm)
{
    (void)root, (void)comm;
    return see(buffer, buffer, count, datatype);
}

int PMPI_Iallreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                    MPI_Comm comm, MPI_Request *request)
{
    (void)op;
    see(sendbuf, recvbuf, count, datatype);
    return PMPI_Ibarrier(comm, request);
}

int PMPI_Put(const void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
             int target_rank, MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype,
             MPI_Win win)
{
    (void)target_rank, (void)target_disp, (void)target_count, (void)target_datatype, (void)win;
    return see(origin_addr, NULL, origin_count, origin_datatype);
}

int PMPI_Accumulate(const void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
                    int target_rank, MPI_Aint target_disp, int target_count,
                    MPI_Datatype target_datatype, MPI_Op op, MPI_Win win)
{
    (void)target_rank, (void)target_disp, (void)target_count, (void)target_datatype;
    (void)op, (void)win;
    return see(origin_addr, NULL, origin_count, origin_datatype);
}
