/*
 * A rank that closes its network after a failure says farewell to all others, which would else wait
 * for it for ever. They look for such a message only while none of their requests ends.
 */
#ifndef SLUICE_NET_MPI_FAREWELL_H
#define SLUICE_NET_MPI_FAREWELL_H

#include <mpi.h>
#include <sluice/status.h>
#include <stdbool.h>

struct farewell {
    MPI_Comm comm;
    int tag; /* that nothing else uses */
    bool is_quiet, is_heard;
    double quiet_since;
};

/* Call it after each poll. SLUICE_ENETWORK if another rank has left. */
sluice_status farewell_listen(struct farewell *farewell, bool has_progressed);

/* It ignores errors, and ends within a second whatever the others do. */
void farewell_say(const struct farewell *farewell, int rank, int ranks);

#endif
