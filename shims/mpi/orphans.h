/* Requests that the program freed while they were active. They finish with nobody waiting. */
#ifndef SHIM_ORPHANS_H
#define SHIM_ORPHANS_H

#include "request.h"

/* How long MPI_Finalize waits for them: a program that never matches one still has to end. */
enum { ORPHANS_PATIENCE_SECONDS = 5 };

/* It must have no handle. */
void orphans_adopt(struct request *request);

/* Finish those on a communicator, however long that takes, as MPI_Comm_disconnect does. */
void orphans_await(MPI_Comm comm);

/* Finish them all. Those that outlast the patience are left to MPI, with their staging. */
void orphans_drain(void);

#endif
