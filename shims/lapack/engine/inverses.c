/*
 * Inverses in the place of the factors, which sluice_invert() cannot give. They go strip by strip,
 * in an order in which no strip is needed again once it is overwritten.
 */
#include "host.h"
#include "routines.h"

#include <string.h>

enum { STRIPS = 16 };

struct inversion {
    struct job *job;
    sluice_flow *flow;
    int64_t n, width;
    sluice_data *A;
    sluice_data *identity, *row_strip; /* width x width, and width x n */
};

static sluice_status fill_identity(void *context, const sluice_tile *tile)
{
    (void)context;
    const int64_t size = (int64_t)sluice_type_size(tile->type);
    for (int64_t col = 0; col < tile->cols; col++) {
        char *column = (char *)tile->data + col * tile->ld * size;
        memset(column, 0, (size_t)(tile->rows * size));
        if (tile->first_row == tile->first_col && is_single(tile->type))
            *(float *)(column + col * size) = 1;
        else if (tile->first_row == tile->first_col)
            *(double *)(column + col * size) = 1;
    }
    return SLUICE_OK;
}

static struct inversion prepare(struct job *job)
{
    struct inversion it = {job, job->flow, *job->call->n, .A = job_square(job, SLUICE_CHOLESKY)};
    it.width = shorter(((it.n - 1) / job->tile / STRIPS + 1) * job->tile, it.n);
    it.identity = job_matrix(
        job, (sluice_matrix_spec){.rows = it.width, .cols = it.width, .fill = fill_identity});
    it.row_strip = job_temporary(job, it.width, it.n);
    return it;
}

static int64_t last_strip(const struct inversion *it)
{
    return (it->n - 1) / it->width * it->width;
}

/* The row strip's columns from `left` on become rows `top` on of the inverse of the triangle T. */
static void invert_rows(const struct inversion *it, sluice_part part, sluice_block T, int64_t left,
                        int64_t top, int64_t height)
{
    const sluice_block strip = sluice_block_at(it->row_strip, 0, left, height, T.rows);
    job_clear(it->job, strip);
    sluice_copy(it->flow, SLUICE_FULL, sluice_block_at(it->identity, 0, 0, height, height),
                sluice_block_at(it->row_strip, 0, top, height, height));
    sluice_trsm(it->flow, SLUICE_RIGHT, part, SLUICE_NON_UNIT, sluice_real(1), T, strip);
}

/* `to` is from lower_block(), so it may be an adjoint, which an output cannot be. */
static void store(sluice_flow *flow, sluice_part part, sluice_block from, sluice_block to)
{
    if (to.op)
        sluice_copy(flow, part ? SLUICE_UPPER : SLUICE_FULL, adjoint_of(from), adjoint_of(to));
    else
        sluice_copy(flow, part, from, to);
}

/* L becomes W = L^-1. */
static void invert_lower(const struct inversion *it, sluice_part stored)
{
    for (int64_t top = last_strip(it); top >= 0; top -= it->width) {
        const int64_t height = shorter(it->width, it->n - top);
        invert_rows(it, stored, lower_block(it->A, 0, 0, top + height, top + height), 0, top,
                    height);
        store(it->flow, SLUICE_FULL, sluice_block_at(it->row_strip, 0, 0, height, top),
              lower_block(it->A, top, 0, height, top));
        store(it->flow, SLUICE_LOWER, sluice_block_at(it->row_strip, 0, top, height, height),
              lower_block(it->A, top, top, height, height));
    }
}

/* W becomes W^H W. Each strip of W's rows adds its share to the rows above, and starts its own. */
static void square_lower(const struct inversion *it, sluice_part stored)
{
    sluice_flow *flow = it->flow;
    for (int64_t top = 0; top < it->n; top += it->width) {
        const int64_t height = shorter(it->width, it->n - top);
        const sluice_block before = sluice_block_at(it->row_strip, 0, 0, height, top);
        const sluice_block corner = sluice_block_at(it->row_strip, 0, top, height, height);
        const sluice_block beside = lower_block(it->A, top, 0, height, top);
        job_clear(it->job, corner);
        sluice_copy(flow, SLUICE_LOWER, lower_block(it->A, top, top, height, height), corner);
        sluice_copy(flow, SLUICE_FULL, beside, before);

        sluice_herk(flow, stored, 1, adjoint_of(before), 1, sluice_block_at(it->A, 0, 0, top, top));
        sluice_gemm(flow, sluice_real(1), adjoint_of(beside.op ? before : corner),
                    beside.op ? corner : before, sluice_real(0),
                    sluice_with_op(SLUICE_AS_IS, beside));
        sluice_herk(flow, stored, 1, adjoint_of(corner), 0,
                    sluice_block_at(it->A, top, top, height, height));
    }
}

/* As in LAPACK, a singular factor stays as it is. */
static bool is_singular(const struct call *call)
{
    *call->info = host_first_zero(array_a(call), *call->n);
    return *call->info;
}

sluice_status run_potri(struct job *job)
{
    if (is_singular(job->call))
        return SLUICE_OK;
    const struct inversion it = prepare(job);
    const sluice_status status = job_begin(job, it.row_strip);
    if (!status) {
        invert_lower(&it, part_of(job->call));
        square_lower(&it, part_of(job->call));
    }
    return status;
}

/* U becomes U^-1. */
static void invert_upper(const struct inversion *it)
{
    for (int64_t top = 0; top < it->n; top += it->width) {
        const int64_t rest = it->n - top;
        const int64_t height = shorter(it->width, rest);
        invert_rows(it, SLUICE_UPPER, sluice_block_at(it->A, top, top, rest, rest), top, top,
                    height);
        sluice_copy(it->flow, SLUICE_UPPER, sluice_block_at(it->row_strip, 0, top, height, rest),
                    sluice_block_at(it->A, top, top, height, rest));
    }
}

/* L and U^-1 become the X of X L = U^-1. */
static void divide_by_lower(const struct inversion *it, sluice_data *column_strip)
{
    sluice_flow *flow = it->flow;
    sluice_data *A = it->A;
    const int64_t n = it->n;
    for (int64_t left = last_strip(it); left >= 0; left -= it->width) {
        const int64_t width = shorter(it->width, n - left);
        const int64_t right = left + width;
        const sluice_block X = sluice_block_at(column_strip, 0, 0, n, width);
        const sluice_block diagonal = sluice_block_at(A, left, left, width, width);
        job_clear(it->job, sluice_block_at(column_strip, left, 0, n - left, width));
        sluice_copy(flow, SLUICE_FULL, sluice_block_at(A, 0, left, left, width),
                    sluice_block_at(column_strip, 0, 0, left, width));
        sluice_copy(flow, SLUICE_UPPER, diagonal,
                    sluice_block_at(column_strip, left, 0, width, width));

        sluice_gemm(flow, sluice_real(-1), sluice_block_at(A, 0, right, n, n - right),
                    sluice_block_at(A, right, left, n - right, width), sluice_real(1), X);
        sluice_trsm(flow, SLUICE_RIGHT, SLUICE_LOWER, SLUICE_UNIT, sluice_real(1), diagonal, X);
        sluice_copy(flow, SLUICE_FULL, X, sluice_block_at(A, 0, left, n, width));
    }
}

sluice_status run_getri(struct job *job)
{
    const struct call *call = job->call;
    if (is_singular(call))
        return SLUICE_OK;
    const struct inversion it = prepare(job);
    sluice_data *column_strip = job_temporary(job, it.n, it.width);
    sluice_status status = job_begin(job, column_strip);
    if (status)
        return status;
    invert_upper(&it);
    sluice_discard(job->flow, sluice_all(it.row_strip));
    divide_by_lower(&it, column_strip);
    status = sluice_wait(job->flow);
    return status ? status : host_swap_columns(job->flow, array_a(call), *call->n, call->ipiv);
}
