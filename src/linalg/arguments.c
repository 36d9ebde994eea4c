#include "linalg/arguments.h"

#include "flow/services.h"
#include "matrix/matrix.h"

#include <inttypes.h>

#define SHAPE "%" PRId64 " x %" PRId64
#define PLACE "(%" PRId64 ", %" PRId64 ")"

static bool fits(int64_t first, int64_t count, int64_t length)
{
    return first >= 0 && count >= 0 && first <= length && count <= length - first;
}

static bool is_empty(sluice_block block)
{
    return !block.rows || !block.cols;
}

static bool stays_in_part(sluice_block block, sluice_part touched, sluice_part part)
{
    if (!part || is_empty(block))
        return true;
    if (part == SLUICE_LOWER)
        return block.row >= block.col + (touched == part ? 0 : block.cols - 1);
    return block.col >= block.row + (touched == part ? 0 : block.rows - 1);
}

sluice_status check_block(const sluice_flow *flow, struct argument argument)
{
    const sluice_block block = argument.block;
    const sluice_matrix_spec *spec = sluice_matrix_describe(block.matrix);
    if (!spec || block.matrix->flow != flow)
        return sluice_fail(SLUICE_EINVAL, "%s is no matrix of this flow", argument.name);
    if ((unsigned)block.op > SLUICE_ADJOINT)
        return sluice_fail(SLUICE_EINVAL,
                           "the op of %s must be SLUICE_AS_IS, _TRANSPOSE or _ADJOINT",
                           argument.name);
    if (!fits(block.row, block.rows, spec->rows) || !fits(block.col, block.cols, spec->cols))
        return sluice_fail(
            SLUICE_EINVAL, "%s, " SHAPE " at " PLACE ", is outside its " SHAPE " matrix",
            argument.name, block.rows, block.cols, block.row, block.col, spec->rows, spec->cols);
    if (!stays_in_part(block, argument.touched, spec->part))
        return sluice_fail(SLUICE_EINVAL,
                           "%s, " SHAPE " at " PLACE
                           ", leaves the %s triangle that its matrix holds",
                           argument.name, block.rows, block.cols, block.row, block.col,
                           spec->part == SLUICE_LOWER ? "lower" : "upper");
    return SLUICE_OK;
}

sluice_status check_output(struct argument output, struct argument input)
{
    const sluice_block a = output.block;
    const sluice_block b = input.block;
    if (a.op)
        return sluice_fail(SLUICE_EINVAL, "%s is the output, so its op must be SLUICE_AS_IS",
                           output.name);
    if (a.matrix == b.matrix && max64(a.row, b.row) < min64(a.row + a.rows, b.row + b.rows) &&
        max64(a.col, b.col) < min64(a.col + a.cols, b.col + b.cols))
        return sluice_fail(
            SLUICE_EINVAL, "%s, " SHAPE " at " PLACE ", overlaps %s, " SHAPE " at " PLACE,
            output.name, a.rows, a.cols, a.row, a.col, input.name, b.rows, b.cols, b.row, b.col);
    return SLUICE_OK;
}

static sluice_status check_for_blas(sluice_flow *flow, struct argument argument)
{
    const struct matrix *matrix = matrix_of(argument.block.matrix);
    if (matrix->spec.type > SLUICE_C128)
        return sluice_fail(SLUICE_EINVAL, "%s must have a floating-point type", argument.name);
    if (matrix->rows.size > INT32_MAX || matrix->cols.size > INT32_MAX)
        return sluice_fail(SLUICE_EINVAL, "the sides of %s's tiles must be below 2^31",
                           argument.name);
    /* Ranks may differ in this, so the call goes on, and its tasks are skipped. */
    if (matrix->spec.ld > INT32_MAX)
        sluice_flow_fail(flow, SLUICE_EINVAL, "the ld of %s must be below 2^31", argument.name);
    return SLUICE_OK;
}

sluice_status check_arguments(sluice_flow *flow, const struct argument arguments[], int count)
{
    const struct argument *output = &arguments[count - 1];
    for (const struct argument *each = arguments; each <= output; each++)
        if (check_block(flow, *each) || check_for_blas(flow, *each))
            return SLUICE_EINVAL;
    for (const struct argument *input = arguments; input < output; input++) {
        if (block_type(input->block) != block_type(output->block))
            return sluice_fail(SLUICE_EINVAL, "%s and %s must have one type", input->name,
                               output->name);
        if (check_output(*output, *input))
            return SLUICE_EINVAL;
    }
    return SLUICE_OK;
}

sluice_status check_triangle(sluice_part part)
{
    if (part != SLUICE_LOWER && part != SLUICE_UPPER)
        return sluice_fail(SLUICE_EINVAL, "the part must be SLUICE_LOWER or SLUICE_UPPER");
    return SLUICE_OK;
}

sluice_status check_scalar(const char *name, sluice_scalar scalar, sluice_block output)
{
    if (scalar.im != 0 && !block_is_complex(output))
        return sluice_fail(SLUICE_EINVAL, "%s is complex, but the matrices are real", name);
    return SLUICE_OK;
}

sluice_status fail_shapes(struct argument a, struct argument b, const char *rule)
{
    static const char after_op[] = " once transposed";
    return sluice_fail(SLUICE_EINVAL, "%s is " SHAPE "%s and %s is " SHAPE "%s, but %s", a.name,
                       block_rows(a.block), block_cols(a.block), a.block.op ? after_op : "", b.name,
                       block_rows(b.block), block_cols(b.block), b.block.op ? after_op : "", rule);
}

sluice_status refuse_call(sluice_flow *flow, const char *caller)
{
    return sluice_flow_fail(flow, SLUICE_EINVAL, "%s: %s", caller, sluice_error_message());
}

void reserve_output(sluice_flow *flow, sluice_block output, int tiles_a_task)
{
    const sluice_matrix_spec *spec = sluice_matrix_describe(output.matrix);
    if (2 * (double)output.rows * (double)output.cols > (double)spec->rows * (double)spec->cols)
        flow_reserve(flow, output.matrix, tiles_a_task);
}
