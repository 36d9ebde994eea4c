/*
 * Sends from GPU memory wait here until their pack has finished, so that one launch serves many.
 * Sends from host memory are packed at once and never wait.
 *
 * A deferred send reaches MPI no later than in the program's next call that blocks or waits. It may
 * do so in any Test or Iprobe. Until then its peer sees nothing, however long the program computes,
 * and its pack runs after all that the default stream holds at the launch. A send returns only once
 * all have reached MPI if DEFERRED_MOST_SENDS or DEFERRED_MOST_BYTES are waiting, if another thread
 * is inside MPI, or with SLUICE_MPI_DEFER=0. A later send from the host to the same peer on the
 * same communicator first waits for the packs of those before it.
 */
#ifndef SHIM_DEFERRED_H
#define SHIM_DEFERRED_H

#include "shim.h"

enum { DEFERRED_MOST_SENDS = 128, DEFERRED_MOST_BYTES = 8 << 20 };

struct request;

/* Queue a send whose pack was requested. Without the lock, since it may have to flush. */
void deferred_add(struct request *send);

/* Whether a send to `peer` on `comm` is waiting; or any at all, for MPI_ANY_SOURCE. */
bool deferred_holds(MPI_Comm comm, int peer);

/* Launch the packs, and start each send that is ready. It does not wait. */
void deferred_advance(void);

/* Advance until none is left for `peer` on `comm`, likewise. */
void deferred_drain(MPI_Comm comm, int peer);

/* Before a send that is not deferred, which must not overtake those that are. */
static inline void deferred_flush_to(MPI_Comm comm, int peer)
{
    if (shim.deferred)
        deferred_drain(comm, peer);
}

/*
 * Hand all deferred sends to MPI: before any call that may block, and before freeing a
 * communicator. No peer then waits for anything that the real MPI does not advance. A send that
 * fails here reports it when the program waits for it.
 */
static inline void deferred_flush(void)
{
    if (shim.deferred)
        deferred_drain(MPI_COMM_NULL, MPI_ANY_SOURCE);
}

/* In a call that a program may poll, such as MPI_Iprobe or MPI_Win_test. */
static inline void deferred_poll(void)
{
    if (shim.deferred)
        deferred_advance();
}

#endif
