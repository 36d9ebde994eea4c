/* Moving requests from stage to stage. None of these calls waits. */
#ifndef SHIM_PROGRESS_H
#define SHIM_PROGRESS_H

#include "request.h"

/* MPI has been given the request, with this outcome. */
void request_posted(struct request *request, int code);

/* The two halves of request_advance(), for advancing many with one launch. They need the lock. */
void request_poll_mpi(struct request *request);
bool request_poll_gpu(struct request *request);

/* Returns whether it has finished. */
bool request_advance(struct request *request);

/* It needs the lock. */
static inline bool request_is_finished(const struct request *request)
{
    return request->stage == STAGE_FINISHED &&
           (!request->partner || request->partner->stage == STAGE_FINISHED);
}

#endif
