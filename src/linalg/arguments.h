/* Checks of the arguments of <sluice/blas.h>. They leave a message, and refuse_call() the rest. */
#ifndef SLUICE_LINALG_ARGUMENTS_H
#define SLUICE_LINALG_ARGUMENTS_H

#include <complex.h>
#include <sluice/blas.h>

struct argument {
    const char *name;
    sluice_block block;
    sluice_part touched; /* as it is stored */
};

/* After its op. */
static inline int64_t block_rows(sluice_block block)
{
    return block.op ? block.cols : block.rows;
}

static inline int64_t block_cols(sluice_block block)
{
    return block.op ? block.rows : block.cols;
}

static inline sluice_type block_type(sluice_block block)
{
    return sluice_matrix_describe(block.matrix)->type;
}

static inline bool block_is_complex(sluice_block block)
{
    return block_type(block) == SLUICE_C64 || block_type(block) == SLUICE_C128;
}

static inline double complex scalar_value(sluice_scalar scalar)
{
    return scalar.re + scalar.im * I;
}

/* What is touched of it must exist, in a matrix of this flow. */
sluice_status check_block(const sluice_flow *flow, struct argument argument);
/* The output must have no op, and must not overlap the input. */
sluice_status check_output(struct argument output, struct argument input);
/* Both checks, for the inputs and then the output, which must all have one type that BLAS takes. */
sluice_status check_arguments(sluice_flow *flow, const struct argument arguments[], int count);
sluice_status check_triangle(sluice_part part);
sluice_status check_scalar(const char *name, sluice_scalar scalar, sluice_block output);
sluice_status fail_shapes(struct argument a, struct argument b, const char *rule);

/* Fail the flow with this thread's message, in the name of `caller`. */
sluice_status refuse_call(sluice_flow *flow, const char *caller);

/* As flow_reserve(), if the block is most of its matrix. */
void reserve_output(sluice_flow *flow, sluice_block output, int tiles_a_task);

#endif
