/*
 * QR of a panel, block by block. Each block of reflectors gets its triangle on the diagonal of T.
 * The rest of T is workspace until the end, when the triangles are joined.
 */
#include "kernels/cuda/cuda.h"

#include "base/number.h"

/* A block of reflectors: I - V T V^H. */
struct reflectors {
    const struct device_slot *slot;
    sluice_tile head, tail; /* V's unit lower triangle, and the rows below it */
    sluice_tile T;
};

static struct reflectors reflectors_at(const struct panel *panel, sluice_tile T, int64_t first)
{
    const sluice_tile V = panel_block(panel, first);
    const int64_t count = min64(V.rows, V.cols);
    return (struct reflectors){panel->slot, tile_part(V, 0, 0, count, count),
                               tile_part(V, count, 0, V.rows - count, count),
                               tile_part(T, first, first, count, count)};
}

/* W = V^H C, where W starts as the top of C. */
static sluice_status finish_projection(const struct reflectors *H, sluice_tile C_tail,
                                       sluice_tile W)
{
    const struct tile_op adjoint = {.trans_a = 'C', .diag = 'U', .alpha = 1, .beta = 1};
    const sluice_status status = queue_trmm(H->slot, adjoint, H->head, W);
    return status ? status : queue_gemm(H->slot, adjoint, H->tail, C_tail, W);
}

static sluice_tile tail_of(const struct reflectors *H, sluice_tile C)
{
    return tile_part(C, H->head.rows, 0, H->tail.rows, C.cols);
}

/* W = V^H C */
static sluice_status project(const struct reflectors *H, sluice_tile C, sluice_tile W)
{
    const sluice_status status = queue_add(H->slot, (struct tile_op){.alpha = 1}, C, W);
    return status ? status : finish_projection(H, tail_of(H, C), W);
}

/* C -= V T^H V^H C */
static sluice_status reflect(const struct reflectors *H, sluice_tile C, sluice_tile W)
{
    const struct tile_op subtract = {.alpha = -1, .beta = 1};
    sluice_status status = project(H, C, W);
    if (!status)
        status =
            queue_trmm(H->slot, (struct tile_op){.uplo = 'U', .trans_a = 'C', .alpha = 1}, H->T, W);
    if (!status)
        status = queue_gemm(H->slot, subtract, H->tail, W, tail_of(H, C));
    if (!status)
        status = queue_trmm(H->slot, (struct tile_op){.diag = 'U', .alpha = 1}, H->head, W);
    return status ? status : queue_add(H->slot, subtract, W, tile_part(C, 0, 0, W.rows, W.cols));
}

/*
 * With D = diag(tau) and S the part of V^H V above the diagonal, T = (I + D S)^-1 D.
 * Nothing is divided by tau, which may be 0. `tau` lies where S will.
 */
static sluice_status build_triangle(const struct reflectors *H, sluice_tile tau)
{
    const sluice_tile S = scratch_tile(H->slot, tau.type, tau.cols, tau.cols);
    sluice_tile diagonal = tile_part(H->T, 0, 0, 1, tau.cols);
    diagonal.ld++;
    sluice_status status = queue_set(H->slot, (struct tile_op){0}, H->T);
    if (!status)
        status = queue_add(H->slot, (struct tile_op){.alpha = 1}, tau, diagonal);
    if (!status)
        status = queue_set(H->slot, (struct tile_op){.uplo = 'U', .alpha = 1}, S);
    if (!status)
        status =
            queue_add(H->slot, (struct tile_op){.uplo = 'L', .diag = 'U', .alpha = 1}, H->head, S);
    if (!status)
        status = finish_projection(H, H->tail, S);
    if (!status)
        status = queue_trmm(H->slot, (struct tile_op){.uplo = 'U', .alpha = 1}, H->T, S);
    return status ? status
                  : queue_trsm(H->slot, (struct tile_op){.uplo = 'U', .diag = 'U', .alpha = 1}, S,
                               H->T);
}

static struct solver_call call_for(const struct panel *panel, sluice_tile block, int64_t *kept)
{
    const int64_t count = min64(block.rows, block.cols);
    const sluice_tile S = scratch_tile(panel->slot, block.type, count, count);
    *kept = scratch_bytes_of(&S);
    return (struct solver_call){.routine = SOLVER_GEQRF,
                                .A = block,
                                .vector = S.data,
                                .info = &lane_of(panel->slot)->state->info};
}

static sluice_status factor_block(const struct panel *panel, sluice_tile block,
                                  const struct reflectors *H)
{
    if (!panel->by_solver)
        return launch(H->slot, FACTOR_QR, panel_team(&block),
                      &(struct qr_args){view_of(block), view_of(H->T)});
    int64_t kept = 0;
    const struct solver_call call = call_for(panel, block, &kept);
    const sluice_status status = queue_solver(H->slot, call, kept);
    return status ? status : build_triangle(H, scratch_tile(H->slot, block.type, 1, H->T.cols));
}

static sluice_status factor_and_update(const struct panel *panel, sluice_tile T, int64_t first)
{
    const sluice_tile block = panel_block(panel, first);
    const struct reflectors H = reflectors_at(panel, T, first);
    const int64_t next = first + H.T.cols;
    /* The workspace is on the wider side of the block's triangle. */
    const int64_t spare = max64(first, panel->order - next);
    const int64_t spare_at = spare == first ? 0 : next;

    sluice_status status = factor_block(panel, block, &H);
    for (int64_t col = first + block.cols; !status && col < panel->A.cols; col += spare) {
        const int64_t cols = min64(spare, panel->A.cols - col);
        status = reflect(&H, tile_part(panel->A, first, col, block.rows, cols),
                         tile_part(T, first, spare_at, H.T.rows, cols));
    }
    return status;
}

/* T12 = -T11 (V2^H V1)^H T22, for the block V2 at `first` and all reflectors V1 before it. */
static sluice_status join(const struct panel *panel, sluice_tile T, int64_t first)
{
    const struct reflectors H = reflectors_at(panel, T, first);
    const sluice_tile T11 = tile_part(T, 0, 0, first, first);
    const sluice_tile T12 = tile_part(T, 0, first, first, H.T.cols);
    const sluice_tile T21 = tile_part(T, first, 0, H.T.rows, first);
    sluice_status status =
        project(&H, tile_part(panel->A, first, 0, panel->A.rows - first, first), T21);
    if (!status)
        status = queue_add(H.slot, (struct tile_op){.trans_a = 'C', .alpha = -1}, T21, T12);
    if (!status)
        status = queue_trmm(H.slot, (struct tile_op){.uplo = 'U', .alpha = 1}, T11, T12);
    return status ? status
                  : queue_trmm(H.slot, (struct tile_op){.side = 'R', .uplo = 'U', .alpha = 1}, H.T,
                               T12);
}

sluice_status queue_geqrt(const struct device_slot *slot, sluice_tile A, sluice_tile T)
{
    struct panel panel;
    sluice_status status = panel_plan(slot, A, call_for, &panel);
    for (int64_t first = 0; !status && first < panel.order; first += panel.width)
        status = factor_and_update(&panel, T, first);
    for (int64_t first = panel.width; !status && first < panel.order; first += panel.width)
        status = join(&panel, T, first);
    return status ? status
                  : queue_set(slot, (struct tile_op){.uplo = 'L', .diag = 'U'},
                              tile_part(T, 0, 0, panel.order, panel.order));
}
