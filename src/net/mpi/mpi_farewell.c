#include "net/mpi/mpi_farewell.h"

#include "net/mpi/program_mpi.h"

#include <math.h>

static const double SECONDS_BETWEEN_LOOKS = 5e-3;
static const double MOST_SECONDS_TO_SAY = 1;

enum { SENDS_AT_ONCE = 64 };

sluice_status farewell_listen(struct farewell *farewell, bool has_progressed)
{
    if (has_progressed) {
        farewell->is_quiet = false;
        return SLUICE_OK;
    }
    const double now = MPI_Wtime();
    const bool was_quiet = farewell->is_quiet;
    if (was_quiet && fabs(now - farewell->quiet_since) < SECONDS_BETWEEN_LOOKS)
        return SLUICE_OK;
    farewell->is_quiet = true;
    farewell->quiet_since = now;
    if (!was_quiet)
        return SLUICE_OK;

    int has_come = 0;
    MPI_Status from;
    const int code = MPI_Iprobe(MPI_ANY_SOURCE, farewell->tag, farewell->comm, &has_come, &from);
    if (code || !has_come)
        return mpi_check(code, "look for a message");
    farewell->is_heard = true;
    MPI_Recv(NULL, 0, MPI_BYTE, from.MPI_SOURCE, farewell->tag, farewell->comm, MPI_STATUS_IGNORE);
    return sluice_fail(SLUICE_ENETWORK, "rank %d has left after a failure", from.MPI_SOURCE);
}

/* A send may need a new connection, which is made only while MPI is called. */
static void see_off(MPI_Request sends[], int count, double start)
{
    for (int i = 0; i < count; i++) {
        int has_ended = 0;
        while (MPI_Test(&sends[i], &has_ended, MPI_STATUS_IGNORE) == MPI_SUCCESS && !has_ended &&
               fabs(MPI_Wtime() - start) < MOST_SECONDS_TO_SAY)
            continue;
        if (sends[i] != MPI_REQUEST_NULL)
            MPI_Request_free(&sends[i]);
    }
}

void farewell_say(const struct farewell *farewell, int rank, int ranks)
{
    if (farewell->is_heard) /* then all have been told */
        return;
    const double start = MPI_Wtime();
    for (int first = 0; first < ranks; first += SENDS_AT_ONCE) {
        MPI_Request sends[SENDS_AT_ONCE];
        int count = 0;
        for (int peer = first; peer < min64(first + SENDS_AT_ONCE, ranks); peer++)
            if (peer != rank && MPI_Isend(NULL, 0, MPI_BYTE, peer, farewell->tag, farewell->comm,
                                          &sends[count]) == MPI_SUCCESS)
                count++;
        see_off(sends, count, start);
    }
}
