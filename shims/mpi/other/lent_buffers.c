/* Calls that lend MPI a buffer, which it then uses at moments that the shim does not see. */
#include "collectives/movement.h"
#include "other/guard.h"
#include "versions.h"

static const char needs_host[] = "MPI keeps its own records in this buffer, so it must be in host "
                                 "memory; buffered sends may still be from a GPU";

/* NOLINTBEGIN(bugprone-macro-parentheses): their arguments are types and names */
/* clang-format off */

#define ATTACH(name, parameters, arguments, comm)                                                  \
    GUARDED(name, parameters, arguments, is_on_gpu(buffer, size, MPI_BYTE),                        \
            shim_refuse(call, comm, needs_host))

#define ATTACHES(suffix, Size)                                                                     \
    ATTACH(Buffer_attach##suffix, (void *buffer, Size size), (buffer, size), COMM_FOR_ERRORS)      \
    SINCE_MPI_4_1(                                                                                 \
        ATTACH(Comm_attach_buffer##suffix, (MPI_Comm comm, void *buffer, Size size),               \
               (comm, buffer, size), comm)                                                         \
        ATTACH(Session_attach_buffer##suffix, (MPI_Session session, void *buffer, Size size),      \
               (session, buffer, size), COMM_FOR_ERRORS))

/* Open MPI does not document GPU memory for partitions. */
#ifdef OPEN_MPI
#define MPI_TAKES_GPU_PARTITIONS false
#else
#define MPI_TAKES_GPU_PARTITIONS shim.is_cuda_aware
#endif

#define PARTITIONED(name, Buffer)                                                                  \
    GUARDED(name,                                                                                  \
            (Buffer base, int partitions, MPI_Count count, MPI_Datatype type, int peer, int tag,   \
             MPI_Comm comm, MPI_Info info, MPI_Request *request),                                  \
            (base, partitions, count, type, peer, tag, comm, info, request),                       \
            !MPI_TAKES_GPU_PARTITIONS && peer != MPI_PROC_NULL &&                                  \
                is_on_gpu(base, partitions * count, type),                                         \
            shim_refuse(call, comm, "this MPI takes no GPU buffer in partitions; use a "           \
                                    "persistent request for each, or host memory"))

/* NOLINTEND(bugprone-macro-parentheses) */

ATTACHES(, int)
SINCE_MPI_4(ATTACHES(_c, MPI_Count))
SINCE_MPI_4_OR_OPEN_MPI_5(PARTITIONED(Psend_init, const void *) PARTITIONED(Precv_init, void *))
/* clang-format on */
