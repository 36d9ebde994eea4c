#include "shim/job.h"

#include <dlfcn.h>

struct job job;

void job_open(int thread_level)
{
    int size = 0;
    int provided = 0;
    memory_open();
    assert_mpi(MPI_Init_thread(NULL, NULL, thread_level, &provided));
    require(provided >= thread_level, "MPI lacks threads");
    MPI_Comm_dup(MPI_COMM_WORLD, &job.comm);
    MPI_Comm_set_errhandler(job.comm, MPI_ERRORS_RETURN);
    MPI_Comm_rank(job.comm, &job.rank);
    MPI_Comm_size(job.comm, &size);
    require(size == 2, "this test needs 2 ranks");
    job.peer = 1 - job.rank;

    Dl_info home;
    job.has_shim = dladdr(dlsym(RTLD_DEFAULT, "PMPI_Isend"), &home) &&
                   strstr(home.dli_fname, "libsluice_shim");
}

int class_of(int code)
{
    int class = MPI_SUCCESS;
    MPI_Error_class(code, &class);
    return class;
}

int count_of(const MPI_Status *status, MPI_Datatype type)
{
    int count = 0;
    assert_mpi(MPI_Get_count(status, type, &count));
    return count;
}

int value_of(int rank, int salt, int index)
{
    return (index * 256 + salt) * 2 + rank;
}

static size_t bytes_of(int count)
{
    return 2 * (size_t)count * sizeof(int);
}

static int *image(int count, int filled, int rank, int salt)
{
    int *ints = malloc(bytes_of(count));
    require(ints, "no memory");
    for (int i = 0; i < 2 * count; i++)
        ints[i] = i % 2 || i / 2 >= filled ? GAP : value_of(rank, salt, i / 2);
    return ints;
}

static struct face create(int count, int filled, int salt)
{
    int *ints = image(count, filled, job.rank, salt);
    struct face face = {memory_create(ints, bytes_of(count)), count, MPI_DATATYPE_NULL};
    free(ints);
    MPI_Type_vector(count, 1, 2, MPI_INT, &face.type);
    MPI_Type_commit(&face.type);
    return face;
}

struct face face_to_send(int count, int salt)
{
    return create(count, count, salt);
}

struct face face_to_receive(int count)
{
    return create(count, 0, 0);
}

void face_rewrite(struct face *face, int salt)
{
    int *ints = image(face->count, face->count, job.rank, salt);
    memory_write(face->data, ints, bytes_of(face->count));
    free(ints);
}

void face_free(struct face *face)
{
    memory_destroy(face->data);
    if (face->type != MPI_DATATYPE_NULL)
        MPI_Type_free(&face->type);
}

void face_expect(const struct face *face, int count, int salt)
{
    int *found = image(face->count, 0, 0, 0);
    int *wanted = image(face->count, count, job.peer, salt);
    memory_read(found, face->data, bytes_of(face->count));
    for (int i = 0; i < 2 * face->count; i++)
        require(found[i] == wanted[i], "int %d is %d, not %d", i, found[i], wanted[i]);
    free(found);
    free(wanted);
}

void face_finish(struct face *face, int count, int salt)
{
    face_expect(face, count, salt);
    face_free(face);
}

void exchange_and_let_go(const struct face *out, const struct face *in, MPI_Comm comm)
{
    MPI_Request requests[2];
    assert_mpi(MPI_Irecv(FACE(*in), job.peer, 0, comm, &requests[0]));
    assert_mpi(MPI_Isend(FACE(*out), job.peer, 0, comm, &requests[1]));
    for (int i = 0; i < 2; i++)
        assert_mpi(job.has_shim ? MPI_Request_free(&requests[i])
                                : MPI_Wait(&requests[i], MPI_STATUS_IGNORE));
}

int *row_to_send(int count, int salt)
{
    int *row = malloc((size_t)count * sizeof *row);
    require(row, "no memory");
    for (int i = 0; i < count; i++)
        row[i] = value_of(job.rank, salt, i);
    return row;
}

void row_expect(const int *row, int count, int salt)
{
    for (int i = 0; i < count; i++)
        assert_int_equal(row[i], value_of(job.peer, salt, i));
}

int *row_in_memory(int salt)
{
    int *row = row_to_send(SMALL, salt);
    int *memory = memory_create(row, SMALL * sizeof *row);
    free(row);
    return memory;
}
