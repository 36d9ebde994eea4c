/* Products: C stays in the caller's array, and gets its terms a panel of A and B at a time. */
#include "engine/routines.h"
#include "engine/sizes.h"
#include "engine/tiled.h"

static struct shape as_stored(sluice_op op, int64_t rows, int64_t cols)
{
    return op ? (struct shape){cols, rows} : (struct shape){rows, cols};
}

static sluice_block load(struct tiled *panel, sluice_op op, struct selection rows,
                         struct selection cols)
{
    tiled_load(panel, op ? cols : rows, op ? rows : cols);
    return sluice_with_op(op, sluice_whole(panel->matrix));
}

static int64_t depth_of(const struct call *call)
{
    return call->op_a ? call->A.rows.length : call->A.cols.length;
}

/* The rows and the columns of a product may come in any order, so C hardly moves. */
bool run_gemm(struct job *job)
{
    const struct call *call = job->call;
    const int64_t m = call->C.rows.length;
    const int64_t n = call->C.cols.length;
    const int64_t k = depth_of(call);
    const struct shape tile = {product_tile(job, m, call->grid.rows),
                               product_tile(job, n, call->grid.cols)};
    const int64_t deep = inner_tile(job, k);
    const int64_t width = panel_width(job, deep, k, m + n);
    struct tiled A = tiled_allocate_panel(job, &call->A, as_stored(call->op_a, m, width),
                                          as_stored(call->op_a, tile.rows, deep));
    struct tiled B = tiled_allocate_panel(job, &call->B, as_stored(call->op_b, width, n),
                                          as_stored(call->op_b, deep, tile.cols));
    struct tiled C = tiled_allocate_output(job, &call->C, tile);
    int32_t *positions = job_allocate(job, m + n, sizeof *positions);
    if (!job_begin(job))
        return false;

    const struct selection rows = {0, m, route_staying_labels(&C.rows, &call->C.rows, positions)};
    const struct selection cols = {0, n,
                                   route_staying_labels(&C.cols, &call->C.cols, positions + m)};
    tiled_enter(&C, SLUICE_FULL, rows.labels, cols.labels);
    for (int64_t start = 0; start < k; start += width) {
        const struct selection inner = {start, lesser(start + width, k), SAME_LABELS};
        const sluice_block a = load(&A, call->op_a, rows, inner);
        const sluice_block b = load(&B, call->op_b, inner, cols);
        sluice_gemm(job->flow, call->alpha, a, b, start ? sluice_real(1) : call->beta,
                    sluice_whole(C.matrix));
        tiled_drop(&A);
        tiled_drop(&B);
    }
    tiled_leave(&C, rows.labels, cols.labels);
    return true;
}

bool run_rank_k(struct job *job)
{
    const struct call *call = job->call;
    const int64_t n = call->C.rows.length;
    const int64_t k = depth_of(call);
    const int64_t tile = square_tile(job, n);
    const int64_t deep = inner_tile(job, k);
    const int64_t width = panel_width(job, deep, k, 2 * n);
    struct tiled A = tiled_allocate_panel(job, &call->A, as_stored(call->op_a, n, width),
                                          as_stored(call->op_a, tile, deep));
    struct tiled C = tiled_allocate_output(job, &call->C, (struct shape){tile, tile});
    if (!job_begin(job))
        return false;

    tiled_enter(&C, call->part, SAME_LABELS, SAME_LABELS);
    if (call->routine == HERK)
        tiled_make_diagonal_real(&C);
    for (int64_t start = 0; start < k; start += width) {
        const sluice_block a =
            load(&A, call->op_a, (struct selection){0, n, SAME_LABELS},
                 (struct selection){start, lesser(start + width, k), SAME_LABELS});
        const sluice_scalar beta = start ? sluice_real(1) : call->beta;
        if (call->routine == HERK)
            sluice_herk(job->flow, call->part, call->alpha.re, a, beta.re, sluice_whole(C.matrix));
        else
            sluice_syrk(job->flow, call->part, call->alpha, a, beta, sluice_whole(C.matrix));
        tiled_drop(&A);
    }
    tiled_leave(&C, SAME_LABELS, SAME_LABELS);
    return true;
}
