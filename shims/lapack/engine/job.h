/* One call as the engine runs it, with all that must be freed when it ends. */
#ifndef SLUICE_SHIM_JOB_H
#define SLUICE_SHIM_JOB_H

#include "call.h"

#include <sluice/sluice.h>

enum { MOST_MATRICES = 12 };

struct job {
    sluice_flow *flow;
    const struct call *call;
    int64_t tile;
    /* The caller's inputs may have changed, so the real routine can no longer take over. */
    bool is_committed;
    sluice_data *matrices[MOST_MATRICES];
    int matrix_count;
    sluice_factors *factors;
    void *buffer;
};

/* A routine may return without waiting. Its `info` is 0 unless it says otherwise. */
typedef sluice_status job_routine(struct job *job);

/* Choose the tiles of the matrices to come. */
void job_choose_tile(struct job *job, sluice_method method, int64_t rows, int64_t cols);

/* These give NULL and fail the flow if they cannot, so that the next wait tells. */
sluice_data *job_matrix(struct job *job, sluice_matrix_spec spec);
sluice_data *job_array(struct job *job, sluice_part part, void *array, int rows, int cols, int ld);
sluice_data *job_temporary(struct job *job, int64_t rows, int64_t cols);
void *job_buffer(struct job *job, int64_t bytes);

/* The call's n x n matrix A, or the triangle `uplo` of it, with tiles for `method`. */
sluice_data *job_square(struct job *job, sluice_method method);
/* The call's n x nrhs matrix B. */
sluice_data *job_right_sides(struct job *job);

/* Wait, and find out whether there is room for the work on `output`. If so, commit the job. */
sluice_status job_begin(struct job *job, sluice_data *output);

/* Wait, and free what the job holds. Returns `status`, or else the first failure. */
sluice_status job_end(struct job *job, sluice_status status);

/* Submit block = 0. */
void job_clear(struct job *job, sluice_block block);

static inline sluice_part part_of(const struct call *call)
{
    if (!call->uplo)
        return SLUICE_FULL;
    return letter(call->uplo) == 'U' ? SLUICE_UPPER : SLUICE_LOWER;
}

static inline sluice_op op_of(const char *trans)
{
    if (letter(trans) == 'N')
        return SLUICE_AS_IS;
    return letter(trans) == 'T' ? SLUICE_TRANSPOSE : SLUICE_ADJOINT;
}

static inline sluice_block adjoint_of(sluice_block block)
{
    return sluice_with_op(block.op ? SLUICE_AS_IS : SLUICE_ADJOINT, block);
}

/* A block of the lower triangle of A, which is an adjoint if A holds its upper one. */
static inline sluice_block lower_block(sluice_data *A, int64_t row, int64_t col, int64_t rows,
                                       int64_t cols)
{
    if (sluice_matrix_describe(A)->part != SLUICE_UPPER)
        return sluice_block_at(A, row, col, rows, cols);
    return adjoint_of(sluice_block_at(A, col, row, cols, rows));
}

static inline int64_t shorter(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

#endif
