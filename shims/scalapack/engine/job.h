/*
 * One call on its team. It first takes all the memory that it needs, and may still be declined.
 * Once it has begun, it must run to its end.
 */
#ifndef SCALAPACK_JOB_H
#define SCALAPACK_JOB_H

#include "engine/team.h"

struct job {
    struct call *call;
    const struct team *team;
    sluice_flow *flow;
    int64_t size; /* of an element */
    MPI_Datatype element;
    struct allocation *allocations;
    double bytes; /* those, and what the flow is expected to take */
    bool is_declined;
};

struct job job_open(const struct team *team, struct call *call);

/* Memory until job_close(). Touch it only after job_begin(), which fails if there was none. */
void *job_allocate(struct job *job, int64_t count, int64_t size);

/* Whether all ranks can go ahead. Collective. */
bool job_begin(struct job *job);

/* ScaLAPACK has no way to report a failure, and the data is half changed: end the program. */
void job_check(const struct job *job, sluice_status status);

void job_close(struct job *job);

#endif
