/*
 * Triangular solves. One on the right is the transpose of one on the left, and an upper triangle is
 * a lower one read from its end. So forward substitution serves all, on one block of B at a time.
 */
#include "linalg/arguments.h"
#include "linalg/elementwise.h"
#include "linalg/patches.h"

struct solve {
    struct operand L, B;
    struct cuts m, n;
    struct patch_call call;
};

struct step {
    const struct solve *solve;
    struct piece rows, cols; /* the block of B */
    struct piece k;
    struct piece pivot, ahead; /* the block's rows in k, and after it */
};

/* B(i, j) is solved for if i is k, and else loses the share of B(k, j). The first step scales. */
static void eliminate(const void *context, struct piece i, struct piece j)
{
    const struct step *step = context;
    const struct solve *solve = step->solve;
    const struct piece k = step->k;
    const struct patch L = patch_to_read(&solve->L, i, k);
    const struct patch B = patch_to_write(&solve->B, i, j, SLUICE_FULL, false);
    const double complex scale = k.start ? 1 : solve->call.alpha;

    struct patch_call call = solve->call;
    call.is_urgent = i.start <= k.end;
    if (i.start == k.start) {
        call.alpha = scale;
        submit_trsm(call, L, B);
    } else {
        call.alpha = -1;
        call.beta = scale;
        submit_gemm(call, L, patch_to_read(&solve->B, k, j), B);
    }
}

/* For a few right-hand sides: they travel to the triangle, which stays where it is. */
static void narrow_step(const struct step *step)
{
    const struct solve *solve = step->solve;
    for_each_piece (j, &solve->n, step->cols) {
        if (length_of(step->pivot) > 0)
            eliminate(step, step->k, j);
        share_piece(&solve->B, step->k, j, operand_tiles(&solve->L, step->ahead, step->k));
        for_each_piece (i, &solve->m, step->ahead)
            eliminate(step, i, j);
    }
}

/* Whether L's tiles are retired, and the next shared. In one matrix, they may go with B's. */
static bool turns(const struct solve *solve, int64_t at)
{
    return solve->L.data == solve->B.data || span_is_cut(&solve->L.cols, at);
}

/* For many: the triangle travels to them, and each rank visits only its own tiles. */
static void wide_step(const struct step *step)
{
    const struct solve *solve = step->solve;
    const struct operand *L = &solve->L;
    const struct operand *B = &solve->B;
    const struct piece unsolved = {max64(step->rows.start, step->k.start), step->rows.end};

    if (turns(solve, step->k.start))
        for_each_piece (i, &(struct cuts){{&L->rows}}, unsolved)
            share_piece(L, i, step->k, operand_tiles(B, i, step->cols));
    visit_own_pieces(B, &solve->m, step->pivot, &solve->n, step->cols, eliminate, step);
    for_each_piece (j, &solve->n, step->cols)
        share_piece(B, step->k, j, operand_tiles(B, step->ahead, j));
    visit_own_pieces(B, &solve->m, step->ahead, &solve->n, step->cols, eliminate, step);
}

/* The rows above the block are solved already. */
static void solve_block(const struct solve *solve, struct piece rows, struct piece cols)
{
    const struct piece reached = {0, rows.end};
    for_each_piece (k, &solve->m, reached) {
        if (flow_is_abandoned(solve->B.data->flow))
            return;
        const struct piece ahead = {max64(rows.start, k.end), rows.end};
        const struct step step = {solve, rows, cols, k, common(rows, k), ahead};
        (solve->call.is_at_first ? narrow_step : wide_step)(&step);
        retire_pieces(&solve->B, k, cols);
        if (turns(solve, k.end) || k.end == rows.end)
            retire_pieces(&solve->L, rows, k);
    }
}

static void substitute(struct operand L, struct operand B, struct patch_call call)
{
    if ((call.uplo == 'U') != L.is_transposed)
        L.rows.is_reversed = L.cols.is_reversed = B.rows.is_reversed = true;
    call.is_at_first = is_narrow(&L, &B);
    const struct solve solve = {L, B, {{&L.rows, &L.cols, &B.rows}}, {{&B.cols}}, call};
    const struct working_set set = working_set_of(&L, &B, &B);
    const struct block_shape shape = block_shape_of(B.data->flow, &set);

    retire_pieces(&B, all_of(B.rows), all_of(B.cols));
    for_each_block (cols, &B.cols, shape.cols)
        for_each_block (rows, &B.rows, shape.rows)
            solve_block(&solve, rows, cols);
}

static sluice_status check_trsm(sluice_flow *flow, sluice_side side, sluice_part part,
                                sluice_diagonal diagonal, sluice_scalar alpha, sluice_block T,
                                sluice_block B)
{
    const struct argument all[] = {{"T", T, part}, {"B", B, SLUICE_FULL}};
    if ((unsigned)side > SLUICE_RIGHT)
        return sluice_fail(SLUICE_EINVAL, "the side must be SLUICE_LEFT or SLUICE_RIGHT");
    if ((unsigned)diagonal > SLUICE_UNIT)
        return sluice_fail(SLUICE_EINVAL, "the diagonal must be SLUICE_NON_UNIT or SLUICE_UNIT");
    if (check_triangle(part) || check_arguments(flow, all, COUNT_OF(all)) ||
        check_scalar("alpha", alpha, B))
        return SLUICE_EINVAL;
    if (T.rows != T.cols || T.rows != (side == SLUICE_LEFT ? B.rows : B.cols))
        return fail_shapes(all[0], all[1],
                           side == SLUICE_LEFT ? "T must be square, with as many rows as B"
                                               : "T must be square, with as many columns as B");
    return SLUICE_OK;
}

sluice_status sluice_trsm(sluice_flow *flow, sluice_side side, sluice_part part,
                          sluice_diagonal diagonal, sluice_scalar alpha, sluice_block T,
                          sluice_block B)
{
    if (check_trsm(flow, side, part, diagonal, alpha, T, B))
        return refuse_call(flow, "sluice_trsm");
    if (!B.rows || !B.cols)
        return SLUICE_OK;

    const bool is_left = side == SLUICE_LEFT;
    const struct operand L = is_left ? operand_of(T) : operand_transposed(operand_of(T));
    const struct operand X = is_left ? operand_of(B) : operand_transposed(operand_of(B));
    const struct patch_call call = {.alpha = scalar_value(alpha),
                                    .uplo = part_letter(part),
                                    .diag = diagonal == SLUICE_UNIT ? 'U' : 'N'};
    reserve_output(flow, B, span_tile_count(&X.rows) > 1 ? 2 : 1);
    if (call.alpha == 0)
        operand_set(SLUICE_FULL, 0, 0, X);
    else
        substitute(L, X, call);
    return SLUICE_OK;
}
