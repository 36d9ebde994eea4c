/*
 * What the shim adds to a call for a contiguous host message. The messages go from a rank to
 * itself, so that no wait for a peer hides any of it. Start it by `sluice run`.
 */
#include "layouts/beneath.h"
#include "layouts/world.h"
#include "support/table.h"
#include "workloads/datatype.h"
#ifdef CUDA_DOUBLE
#include "gpu/nvidia.h"
#endif

#include <dlfcn.h>
#include <stdio.h>

enum { LIMIT_NANOSECONDS = 50, CALLS_A_ROUND = 2 }; /* a wait is charged to the call that it ends */

struct calls {
    __typeof__(MPI_Send) *Send;
    __typeof__(MPI_Recv) *Recv;
    __typeof__(MPI_Isend) *Isend;
    __typeof__(MPI_Irecv) *Irecv;
    __typeof__(MPI_Wait) *Wait;
    __typeof__(MPI_Waitall) *Waitall;
};

static const struct calls shim = {MPI_Send, MPI_Recv, MPI_Isend, MPI_Irecv, MPI_Wait, MPI_Waitall};
static struct calls real;

/* Move `*from` to `*to` with one send and one receive by `mpi`. */
typedef void round_function(const struct calls *mpi, MPI_Datatype type, const double *from,
                            double *to);

/* A rank cannot block on itself, so each call gets a real nonblocking partner. */
static void round_blocking(const struct calls *mpi, MPI_Datatype type, const double *from,
                           double *to)
{
    MPI_Request request;
    double between = 0;
    real.Irecv(&between, 1, type, 0, 0, MPI_COMM_WORLD, &request);
    mpi->Send(from, 1, type, 0, 0, MPI_COMM_WORLD);
    real.Wait(&request, MPI_STATUS_IGNORE);
    real.Isend(&between, 1, type, 0, 0, MPI_COMM_WORLD, &request);
    mpi->Recv(to, 1, type, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    real.Wait(&request, MPI_STATUS_IGNORE);
}

static void post(const struct calls *mpi, MPI_Datatype type, const double *from, double *to,
                 MPI_Request requests[2])
{
    mpi->Irecv(to, 1, type, 0, 0, MPI_COMM_WORLD, &requests[0]);
    mpi->Isend(from, 1, type, 0, 0, MPI_COMM_WORLD, &requests[1]);
}

static void round_with_wait(const struct calls *mpi, MPI_Datatype type, const double *from,
                            double *to)
{
    MPI_Request requests[2];
    post(mpi, type, from, to, requests);
    mpi->Wait(&requests[0], MPI_STATUS_IGNORE);
    mpi->Wait(&requests[1], MPI_STATUS_IGNORE);
}

static void round_with_waitall(const struct calls *mpi, MPI_Datatype type, const double *from,
                               double *to)
{
    MPI_Request requests[2];
    post(mpi, type, from, to, requests);
    mpi->Waitall(2, requests, MPI_STATUSES_IGNORE);
}

struct run {
    round_function *round;
    const struct calls *mpi;
    MPI_Datatype type;
    int64_t rounds;
};

static double nanoseconds_a_call(const void *context)
{
    const struct run *run = context;
    const double start = now();
    for (int64_t i = 1; i <= run->rounds; i++) {
        const double sent = (double)i;
        double received = 0;
        run->round(run->mpi, run->type, &sent, &received);
        if (received != sent)
            die("a message arrived as %g, not as %g", received, sent);
    }
    return 1e9 * (now() - start) / (double)(CALLS_A_ROUND * run->rounds);
}

/* `query` is NULL, or a side that times what is allowed on top of the limit. */
static void compare(const char *work, struct run run, struct side *query,
                    const struct options *options)
{
    struct run bare = run;
    run.mpi = &shim;
    bare.mpi = &real;
    struct side ours = {"the shim", nanoseconds_a_call, &run, .has_no_threads = true};
    struct side alone = {NAME_OF_MPI, nanoseconds_a_call, &bare, .has_no_threads = true};
    measure((struct side *[]){&ours, &alone, query}, query ? 3 : 2, options->pairs);

    struct side limit = {.count = ours.count};
    snprintf(limit.name, sizeof limit.name, "the limit%s; %s takes %.0f ns",
             query ? " with a query" : "", NAME_OF_MPI,
             summarize(alone.figures, alone.count).median);
    for (int i = 0; i < ours.count; i++) {
        ours.figures[i] -= alone.figures[i];
        limit.figures[i] = LIMIT_NANOSECONDS + (query ? query->figures[i] : 0);
    }
    table_row((struct goal){"ns", LOWER, 1, options->judged}, &ours, &limit, "shim adds to %s%s",
              work, query ? ", CUDA" : "");
}

static void compare_all(struct side *query, const struct options *options)
{
    MPI_Datatype derived = MPI_DATATYPE_NULL;
    MPI_Type_contiguous(2, MPI_FLOAT, &derived);
    MPI_Type_commit(&derived);
    const struct {
        const char *work;
        round_function *round;
        MPI_Datatype type;
    } cases[] = {{"Send, Recv", round_blocking, MPI_DOUBLE},
                 {"a post and Wait", round_with_wait, MPI_DOUBLE},
                 {"a post and Waitall", round_with_waitall, MPI_DOUBLE},
                 {"a derived type", round_with_wait, derived}};
    for (int i = 0; i < COUNT_OF(cases); i++)
        compare(cases[i].work, (struct run){cases[i].round, NULL, cases[i].type, options->size},
                query, options);
    MPI_Type_free(&derived);
}

#ifdef CUDA_DOUBLE
static double nanoseconds_a_query(const void *context)
{
    const int64_t count = *(const int64_t *)context;
    CUpointer_attribute asked[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                   CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                   CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    int answers[3] = {0};
    void *places[] = {&answers[0], &answers[1], &answers[2]};
    const double start = now();
    for (int64_t i = 0; i < count; i++)
        NVIDIA(cuPointerGetAttributes, COUNT_OF(asked), asked, places, (uintptr_t)context);
    return 1e9 * (now() - start) / (double)count;
}

static void compare_with_cuda(const struct options *options)
{
    if (!dlopen("libcuda.so.1", RTLD_NOW))
        dlopen(CUDA_DOUBLE, RTLD_NOW); /* which then answers to that name */
    const char *missing = nvidia_open_driver(0);
    if (missing) {
        table_note("shim overhead: unmeasured with CUDA: %s", missing);
        return;
    }
    note_gpu("shim overhead with CUDA");
    struct side query = {"a query", nanoseconds_a_query, &options->size, .has_no_threads = true};
    compare_all(&query, options);
}
#else
static void compare_with_cuda(const struct options *options)
{
    (void)options;
    table_note("shim overhead: unmeasured with CUDA, as that needs the toolkit");
}
#endif

int main(int argc, char **argv)
{
    static const struct defaults defaults = {"the messages of a run", 10000, 100, 51};
    const struct options options = options_parse(argc, argv, &defaults);
    real =
        (struct calls){REAL(Send), REAL(Recv), REAL(Isend), REAL(Irecv), REAL(Wait), REAL(Waitall)};
    start_world_of_one();
    compare_all(NULL, &options);
    compare_with_cuda(&options);
    MPI_Finalize();
    return 0;
}
