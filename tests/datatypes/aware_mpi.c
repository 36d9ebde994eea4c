#include "aware_mpi.h"

#include "gpu_site.h"

enum { MOST_REQUESTS = 256 };

bool mpi_plays_aware;
int64_t mpi_starts;

static struct bounce {
    const MPI_Request *request; /* NULL if the slot is free */
    char *on_gpu, *on_host;
    int bytes;
    bool is_send;
} bounces[MOST_REQUESTS];

static struct bounce *bounce_of(const MPI_Request *request)
{
    for (struct bounce *bounce = bounces; bounce < bounces + MOST_REQUESTS; bounce++)
        if (bounce->request == request)
            return bounce;
    return NULL;
}

bool aware_mpi_holds(const void *buffer)
{
    for (struct bounce *bounce = bounces; bounce < bounces + MOST_REQUESTS; bounce++)
        if (bounce->request && (!buffer || bounce->on_gpu == buffer))
            return true;
    return false;
}

/* The buffer for the real MPI. */
static void *admit(const void *buffer, int count, MPI_Datatype type, const MPI_Request *request,
                   bool is_send)
{
    if (sluice_gpu_of(buffer) < 0)
        return (void *)buffer;
    struct bounce *bounce = bounce_of(NULL);
    require(mpi_plays_aware, "an MPI that is not CUDA-aware was given GPU memory");
    require(bounce && type == MPI_BYTE, "this request is not modelled");
    *bounce = (struct bounce){request, (char *)buffer, host_site.allocate(count), count, is_send};
    return bounce->on_host;
}

#ifdef OPEN_MPI
int MPIX_Query_cuda_support(void); /* from mpi-ext.h */

SLUICE_API int MPIX_Query_cuda_support(void)
{
    return mpi_plays_aware;
}
#else
SLUICE_API int MPIX_GPU_query_support(int gpu_type, int *is_supported)
{
    *is_supported = gpu_type == MPIX_GPU_SUPPORT_CUDA && mpi_plays_aware;
    return MPI_SUCCESS;
}
#endif

SLUICE_API int MPI_Send_init(const void *buf, int count, MPI_Datatype datatype, int dest, int tag,
                             MPI_Comm comm, MPI_Request *request)
{
    return PMPI_Send_init(admit(buf, count, datatype, request, true), count, datatype, dest, tag,
                          comm, request);
}

SLUICE_API int MPI_Recv_init(void *buf, int count, MPI_Datatype datatype, int source, int tag,
                             MPI_Comm comm, MPI_Request *request)
{
    return PMPI_Recv_init(admit(buf, count, datatype, request, false), count, datatype, source, tag,
                          comm, request);
}

/* A receive may be written at any time from its start. */
SLUICE_API int MPI_Start(MPI_Request *request)
{
    const struct bounce *bounce = bounce_of(request);
    if (bounce && bounce->is_send)
        gpu_site.read(bounce->on_host, bounce->on_gpu, bounce->bytes);
    else if (bounce)
        gpu_site.write(bounce->on_gpu, memset(bounce->on_host, 0, (size_t)bounce->bytes),
                       bounce->bytes);
    mpi_starts++;
    return PMPI_Start(request);
}

SLUICE_API int MPI_Testsome(int incount, MPI_Request array_of_requests[], int *outcount,
                            int array_of_indices[], MPI_Status array_of_statuses[])
{
    const int code =
        PMPI_Testsome(incount, array_of_requests, outcount, array_of_indices, array_of_statuses);
    for (int k = 0; k < *outcount; k++) {
        const struct bounce *bounce = bounce_of(&array_of_requests[array_of_indices[k]]);
        if (bounce && !bounce->is_send)
            gpu_site.write(bounce->on_gpu, bounce->on_host, bounce->bytes);
    }
    return code;
}

SLUICE_API int MPI_Request_free(MPI_Request *request)
{
    struct bounce *bounce = bounce_of(request);
    const int code = PMPI_Request_free(request);
    if (bounce) {
        free(bounce->on_host);
        *bounce = (struct bounce){0};
    }
    return code;
}
