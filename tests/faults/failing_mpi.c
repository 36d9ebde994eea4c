#include "faults/failing_mpi.h"

#include "faults/sweep.h"

#include <mpi.h>
#include <stddef.h>

enum poll { TEST = 1, TEST_SOME = 2, PROBE = 4 };

static unsigned polls_since_a_start;
static void *collective_buffer;
static const MPI_Request *collective;

static bool start_fails(enum fault_kind kind, const char *name)
{
    polls_since_a_start = 0;
    return fault_strikes(kind, name);
}

/* How often a rank polls is chance, so only the first after each start counts. */
static bool poll_fails(enum poll poll, const char *name)
{
    const bool is_first = !(polls_since_a_start & poll);
    polls_since_a_start |= poll;
    return is_first && fault_strikes(MPI_CALL, name);
}

/* NOLINTBEGIN(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name) */
#define MAY_FAIL(kind, name, arguments, ...)                                                       \
    int MPI_##name(__VA_ARGS__)                                                                    \
    {                                                                                              \
        return start_fails(kind, "MPI_" #name) ? MPI_ERR_OTHER : PMPI_##name arguments;            \
    }

#define TRANSFER_MAY_FAIL(name, Buffer)                                                            \
    MAY_FAIL(MPI_CALL, name, (buffer, count, type, peer, tag, comm, request), Buffer buffer,       \
             int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm, MPI_Request *request)

TRANSFER_MAY_FAIL(Isend, const void *)
TRANSFER_MAY_FAIL(Issend, const void *)
TRANSFER_MAY_FAIL(Irecv, void *)
TRANSFER_MAY_FAIL(Send_init, const void *)
TRANSFER_MAY_FAIL(Recv_init, void *)
MAY_FAIL(MPI_CALL, Start, (request), MPI_Request *request)
MAY_FAIL(MPI_CALL, Request_free, (request), MPI_Request *request)
MAY_FAIL(MPI_CALL, Recv, (buffer, count, type, peer, tag, comm, status), void *buffer, int count,
         MPI_Datatype type, int peer, int tag, MPI_Comm comm, MPI_Status *status)
MAY_FAIL(MPI_CALL, Ibarrier, (comm, request), MPI_Comm comm, MPI_Request *request)
MAY_FAIL(MPI_CALL, Get_elements_x, (status, type, count), const MPI_Status *status,
         MPI_Datatype type, MPI_Count *count)
MAY_FAIL(MPI_CALL, Type_contiguous, (count, type, out), int count, MPI_Datatype type,
         MPI_Datatype *out)
MAY_FAIL(MPI_CALL, Type_create_struct, (count, lengths, offsets, types, out), int count,
         const int lengths[], const MPI_Aint offsets[], const MPI_Datatype types[],
         MPI_Datatype *out)
MAY_FAIL(MPI_CALL, Type_create_hindexed, (count, lengths, offsets, type, out), int count,
         const int lengths[], const MPI_Aint offsets[], MPI_Datatype type, MPI_Datatype *out)
MAY_FAIL(MPI_CALL, Type_commit, (type), MPI_Datatype *type)

MAY_FAIL(BLOCKING_COLLECTIVE, Comm_dup, (comm, out), MPI_Comm comm, MPI_Comm *out)
MAY_FAIL(BLOCKING_COLLECTIVE, Comm_split_type, (comm, kind, key, info, out), MPI_Comm comm,
         int kind, int key, MPI_Info info, MPI_Comm *out)
MAY_FAIL(BLOCKING_COLLECTIVE, Allreduce, (from, to, count, type, op, comm), const void *from,
         void *to, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm)

#define COLLECTIVE_MAY_FAIL(name, arguments, ...)                                                  \
    int MPI_##name(__VA_ARGS__, MPI_Comm comm, MPI_Request *request)                               \
    {                                                                                              \
        if (start_fails(MPI_CALL, "MPI_" #name))                                                   \
            return MPI_ERR_OTHER;                                                                  \
        collective_buffer = to;                                                                    \
        collective = request;                                                                      \
        return PMPI_##name arguments;                                                              \
    }

COLLECTIVE_MAY_FAIL(Iallreduce, (from, to, count, type, op, comm, request), const void *from,
                    void *to, int count, MPI_Datatype type, MPI_Op op)
COLLECTIVE_MAY_FAIL(Ibcast, (to, count, type, root, comm, request), void *to, int count,
                    MPI_Datatype type, int root)
COLLECTIVE_MAY_FAIL(Iallgather, (from, from_count, from_type, to, count, type, comm, request),
                    const void *from, int from_count, MPI_Datatype from_type, void *to, int count,
                    MPI_Datatype type)

int MPI_Test(MPI_Request *request, int *has_ended, MPI_Status *status)
{
    if (poll_fails(TEST, "MPI_Test"))
        return MPI_ERR_OTHER;
    const int code = PMPI_Test(request, has_ended, status);
    if (request == collective && *has_ended)
        collective_buffer = NULL;
    return code;
}

int MPI_Testsome(int count, MPI_Request requests[], int *ended, int indices[],
                 MPI_Status statuses[])
{
    return poll_fails(TEST_SOME, "MPI_Testsome")
               ? MPI_ERR_OTHER
               : PMPI_Testsome(count, requests, ended, indices, statuses);
}

int MPI_Iprobe(int peer, int tag, MPI_Comm comm, int *has_come, MPI_Status *status)
{
    return poll_fails(PROBE, "MPI_Iprobe") ? MPI_ERR_OTHER
                                           : PMPI_Iprobe(peer, tag, comm, has_come, status);
}
/* NOLINTEND(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name) */

void *take_unfinished_collective(void)
{
    void *buffer = collective_buffer;
    collective_buffer = NULL;
    return buffer;
}
