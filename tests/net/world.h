/* MPI for test programs that use only the public interface. */
#ifndef SLUICE_TESTS_WORLD_H
#define SLUICE_TESTS_WORLD_H

#include "support/test.h"

#include <sluice/mpi.h>
#include <sluice/sluice.h>
#include <stdio.h>

/* `level` is "single" or "multiple". */
static inline void start_world(const char *level)
{
    const int wanted = strcmp(level, "multiple") == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
    int provided = 0;
    MPI_Init_thread(NULL, NULL, wanted, &provided);
    require(provided == wanted, "MPI gave thread level %d, not %d", provided, wanted);
}

static inline int rank_in(MPI_Comm comm)
{
    int rank = 0;
    MPI_Comm_rank(comm, &rank);
    return rank;
}

static inline int size_of(MPI_Comm comm)
{
    int size = 0;
    MPI_Comm_size(comm, &size);
    return size;
}

/* This rank's status and latest message must be those of rank 0. */
static inline void assert_ranks_agree(MPI_Comm comm, sluice_status status)
{
    char mine[1100] = "";
    char first[sizeof mine];
    snprintf(mine, sizeof mine, "%d %s", status, status ? sluice_error_message() : "");
    memcpy(first, mine, sizeof first);
    MPI_Bcast(first, sizeof first, MPI_CHAR, 0, comm);
    assert_string_equal(mine, first);
}

#endif
