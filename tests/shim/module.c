/* Messages to itself, each kind by a call of its own, so that the report tells them apart. */
#include <mpi.h>
#include <stdbool.h>

enum { INTS = 4096 };

typedef int post_send(const void *buf, int count, MPI_Datatype type, int dest, int tag,
                      MPI_Comm comm, MPI_Request *request);

int module_main(void);

static bool arrives(post_send *send, int blocks, int length)
{
    static int out[2 * INTS];
    static int in[INTS];
    for (int i = 0; i < 2 * INTS; i++)
        out[i] = i;
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Type_vector(blocks, length, 2 * length, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Irecv(in, INTS, MPI_INT, 0, 0, MPI_COMM_SELF, &requests[0]);
    send(out, 1, type, 0, 0, MPI_COMM_SELF, &requests[1]);
    MPI_Waitall(2, requests, statuses);
    MPI_Type_free(&type);
    bool is_right = true;
    for (int i = 0; i < blocks * length; i++)
        is_right &= in[i] == i + i / length * length;
    return is_right;
}

/* Many short blocks, but too many to be worth a copy. None is touched, as the message is empty. */
static bool receives_into_a_huge_buffer(void)
{
    static int in[2];
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Type_vector((64 << 20) + 1, 1, 2, MPI_INT, &type);
    MPI_Type_commit(&type);
    const int code =
        MPI_Sendrecv(in, 0, MPI_INT, 0, 0, in + 1, 1, type, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    MPI_Type_free(&type);
    return code == MPI_SUCCESS;
}

static MPI_Datatype many_short_blocks(void)
{
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Type_vector(INTS, 1, 2, MPI_INT, &type);
    MPI_Type_commit(&type);
    return type;
}

/* Many types that serve once, then one that serves often and one in a persistent request. */
static bool churns_types(void)
{
    static int items[2 * INTS];
    static int packed[INTS];
    MPI_Datatype type = MPI_DATATYPE_NULL;
    int code = MPI_SUCCESS;
    for (int i = 0; i < 100; i++) {
        type = many_short_blocks();
        items[2 * i] = i;
        code |= MPI_Pack(items, 1, type, packed, sizeof packed, &(int){0}, MPI_COMM_SELF);
        code |= packed[i] != i;
        MPI_Type_free(&type);
    }
    type = many_short_blocks();
    for (int i = 0; i < 10; i++)
        code |= MPI_Unpack(packed, sizeof packed, &(int){0}, items, 1, type, MPI_COMM_SELF);
    MPI_Type_free(&type);

    MPI_Request request = MPI_REQUEST_NULL;
    type = many_short_blocks();
    code |= MPI_Send_init(items, 1, type, 0, 0, MPI_COMM_SELF, &request);
    MPI_Request_free(&request);
    MPI_Type_free(&type);
    return code == MPI_SUCCESS;
}

int module_main(void)
{
    MPI_Init(0, 0);
    const bool is_right = arrives(MPI_Isend, INTS, 1) && arrives(MPI_Issend, 4, INTS / 4) &&
                          arrives(MPI_Irsend, 3, 1) && receives_into_a_huge_buffer() &&
                          churns_types();
    MPI_Finalize();
    return !is_right;
}
