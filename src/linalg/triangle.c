#include "linalg/triangle.h"

#include <inttypes.h>

const struct matrix *check_operand(sluice_flow *flow, const char *caller, sluice_data *data)
{
    const struct matrix *matrix = matrix_of(data);
    const char *fault = NULL;
    if (!matrix || data->flow != flow)
        fault = "an operand is no matrix of this flow";
    else if (matrix->spec.type > SLUICE_C128)
        fault = "a matrix must have a floating-point type";
    else if (matrix->rows.size > INT32_MAX || matrix->cols.size > INT32_MAX)
        fault = "a tile's side must be below 2^31";
    if (fault) {
        sluice_flow_fail(flow, SLUICE_EINVAL, "%s: %s", caller, fault);
        return NULL;
    }
    /* Ranks may differ in this, so the caller goes on, and its tasks are skipped. */
    if (matrix->spec.ld > INT32_MAX)
        sluice_flow_fail(flow, SLUICE_EINVAL, "%s: ld must be below 2^31", caller);
    return matrix;
}

sluice_status triangle_of(sluice_flow *flow, const char *caller, sluice_part part,
                          sluice_data *data, struct triangle *out)
{
    const struct matrix *matrix = check_operand(flow, caller, data);
    if (!matrix)
        return SLUICE_EINVAL;
    const sluice_matrix_spec *spec = &matrix->spec;
    *out = (struct triangle){.data = data,
                             .matrix = matrix,
                             .is_upper = part == SLUICE_UPPER,
                             .uplo = part == SLUICE_UPPER ? 'U' : 'L',
                             .tiles = data->rows};

    if (part != SLUICE_LOWER && part != SLUICE_UPPER)
        return sluice_flow_fail(flow, SLUICE_EINVAL,
                                "%s: the part must be SLUICE_LOWER or SLUICE_UPPER", caller);
    if (spec->part && spec->part != part)
        return sluice_flow_fail(flow, SLUICE_EINVAL, "%s: the matrix holds the other triangle",
                                caller);
    if (!tiling_equal(matrix->rows, matrix->cols))
        return sluice_flow_fail(flow, SLUICE_EINVAL,
                                "%s: the matrix (%" PRId64 " x %" PRId64 ") and its tiles (%" PRId64
                                " x %" PRId64 ") must be square",
                                caller, spec->rows, spec->cols, spec->tile_rows, spec->tile_cols);
    return SLUICE_OK;
}
