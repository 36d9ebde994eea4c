/* It takes only contiguous data on a GPU, and reads it with no regard for streams. */
#include "shim/aware_mpi.h"

#include "shim/job.h"

#include <dlfcn.h>

#define NEXT(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

enum { MOST_SENDS = 16, MOST_BYTES = 256 };

const void *aware_last_sent, *aware_last_received;

static struct bounce {
    MPI_Request request;
    const void *source;
    size_t bytes;
    char copy[MOST_BYTES];
} bounces[MOST_SENDS];
static int bounce_count;

#ifdef OPEN_MPI
int MPIX_Query_cuda_support(void)
{
    return 1;
}
#else
/* As in MPICH 3.4. */
int MPIX_Query_cuda_support(void)
{
    abort();
}

int MPIX_GPU_query_support(int gpu_type, int *is_supported)
{
    *is_supported = gpu_type == MPIX_GPU_SUPPORT_CUDA;
    return MPI_SUCCESS;
}
#endif

static size_t bytes_of(int count, MPI_Datatype type)
{
    require(type == MPI_INT || type == MPI_PACKED, "the shim left MPI a type with gaps");
    const size_t bytes = (size_t)count * (type == MPI_INT ? sizeof(int) : 1);
    require(bytes <= MOST_BYTES, "the message is too long");
    return bytes;
}

static struct bounce *add_bounce(const void *buf, int count, MPI_Datatype type)
{
    require(memory_is_on_gpu(buf), "the shim staged a send through the host");
    require(bounce_count < MOST_SENDS, "too many sends");
    bounces[bounce_count] = (struct bounce){MPI_REQUEST_NULL, buf, bytes_of(count, type), ""};
    aware_last_sent = buf;
    return &bounces[bounce_count++];
}

int PMPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
               MPI_Request *request)
{
    struct bounce *bounce = add_bounce(buf, count, datatype);
    memory_read(bounce->copy, buf, bounce->bytes);
    return NEXT(PMPI_Isend)(bounce->copy, count, datatype, dest, tag, comm, request);
}

int PMPI_Send_init(const void *buf, int count, MPI_Datatype datatype, int dest, int tag,
                   MPI_Comm comm, MPI_Request *request)
{
    struct bounce *bounce = add_bounce(buf, count, datatype);
    const int code = NEXT(PMPI_Send_init)(bounce->copy, count, datatype, dest, tag, comm, request);
    bounce->request = *request;
    return code;
}

int PMPI_Start(MPI_Request *request)
{
    for (struct bounce *bounce = bounces; bounce < bounces + bounce_count; bounce++) {
        if (bounce->request == *request) {
            memory_read(bounce->copy, bounce->source, bounce->bytes);
            bounce->request = MPI_REQUEST_NULL;
        }
    }
    return NEXT(PMPI_Start)(request);
}

int PMPI_Recv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
              MPI_Status *status)
{
    require(memory_is_on_gpu(buf), "the shim staged a receive through the host");
    char copy[MOST_BYTES];
    const size_t bytes = bytes_of(count, datatype);
    const int code = NEXT(PMPI_Recv)(copy, count, datatype, source, tag, comm, status);
    memory_write(buf, copy, bytes);
    aware_last_received = buf;
    return code;
}
