/* The ranks agree on whether to take a call, and the engine runs it. */
#ifndef SCALAPACK_OFFER_H
#define SCALAPACK_OFFER_H

#include "front/request.h"
#include "lapack/shared.h"

/* Collective over the grid. Whether the call was taken, which is the same on all its ranks. */
bool offer(struct request *request, struct shim_tally *tally);

#endif
