#include "engine/pivots.h"

struct pivots pivots_allocate(struct job *job)
{
    const int64_t count = lesser(job->call->A.rows.length, job->call->A.cols.length);
    return (struct pivots){count, job_allocate(job, count, sizeof(int64_t)),
                           job_allocate(job, count, sizeof(int32_t))};
}

void pivots_give(const struct job *job, const struct pivots *pivots)
{
    const struct axis *rows = &job->call->A.rows;
    int *next = job->call->pivots + rows->local_start;
    for (int64_t i = 0; i < pivots->count; i++)
        if (axis_owner(rows, i) == rows->me)
            *next++ = (int)(rows->start + pivots->rows[i]);
}

bool pivots_take(const struct job *job, const struct pivots *pivots)
{
    const struct axis *rows = &job->call->A.rows;
    const int *next = job->call->pivots + rows->local_start;
    bool is_valid = true;
    for (int64_t i = 0; i < pivots->count; i++) {
        pivots->rows[i] = 1;
        if (axis_owner(rows, i) == rows->me)
            pivots->rows[i] = *next++ - rows->start;
        is_valid &= pivots->rows[i] >= 1 && pivots->rows[i] <= rows->length;
    }
    MPI_Allreduce(MPI_IN_PLACE, pivots->rows, (int)pivots->count, MPI_INT64_T, MPI_MAX,
                  job->team->all);
    return all_agree(job->team->all, is_valid);
}

/* Made backwards, the exchanges give the inverse permutation: each row's destination. */
struct labels pivots_as_labels(const struct pivots *pivots)
{
    int32_t *positions = pivots->positions;
    for (int64_t i = 0; i < pivots->count; i++)
        positions[i] = (int32_t)i;
    for (int64_t i = pivots->count - 1; i >= 0; i--) {
        const int32_t held = positions[i];
        positions[i] = positions[pivots->rows[i] - 1];
        positions[pivots->rows[i] - 1] = held;
    }
    return (struct labels){positions, 0};
}
