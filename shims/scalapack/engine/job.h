/*
 * One call on its team. It first takes all the memory that it needs, and may still be declined.
 * Once it has begun, it must run to its end.
 */
#ifndef SCALAPACK_JOB_H
#define SCALAPACK_JOB_H

#include "engine/team.h"

#include <sluice/factors.h>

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

/* Tile sizes. They depend on the matrix and the grid, and never on the caller's blocks. */
int64_t job_factor_tile(const struct job *job, sluice_method method, int64_t rows, int64_t cols);
/* For one dimension of a product or a solve, which is dealt out to so many `processes`. */
int64_t job_product_tile(const struct job *job, int64_t length, int processes);
/* For a dimension that is dealt out both down and across the grid. */
int64_t job_square_tile(const struct job *job, int64_t length);

/* How much of the inner dimension to copy at a time, from inputs of `breadth` in all. */
int64_t job_panel_width(const struct job *job, int64_t tile, int64_t depth, int64_t breadth);

#endif
