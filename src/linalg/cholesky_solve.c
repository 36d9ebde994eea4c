/* Solving with a Cholesky factor: L Y = B forwards, and then L^H X = Y backwards. */
#include "linalg/blocking.h"
#include "linalg/triangle.h"

#include <inttypes.h>
#include <sluice/linalg.h>

struct sweep {
    const struct triangle *L;
    sluice_data *B;
    const struct matrix *rhs;
    bool forwards;
    struct tile_op op;
};

/* The rows of `block` that step k has yet to reach. */
static struct block_of_tiles ahead_of(const struct sweep *sweep, struct block_of_tiles block,
                                      int64_t k)
{
    if (sweep->forwards)
        block.top = max64(block.top, k + 1);
    else
        block.bottom = min64(block.bottom, k);
    return block;
}

/* The factor's tile that carries row k of the solution to row i. */
static sluice_arg coupling(const struct sweep *sweep, int64_t i, int64_t k)
{
    return RD(sweep->L, max64(i, k), min64(i, k));
}

/* Those for the rows of `block`, and for row k if it is among them. */
static sluice_range couplings(const struct sweep *sweep, struct block_of_tiles block, int64_t k)
{
    return sweep->forwards ? lower_tiles(sweep->L, max64(block.top, k), block.bottom, k, k + 1)
                           : lower_tiles(sweep->L, k, k + 1, block.top, min64(block.bottom, k + 1));
}

/* B(i, j) is solved for if i is k, and else loses the share of B(k, j). */
static void submit(sluice_flow *flow, const struct sweep *sweep, int64_t i, int64_t j, int64_t k,
                   bool at_factor)
{
    const struct triangle *L = sweep->L;
    const sluice_arg tile = coupling(sweep, i, k);
    const sluice_arg site =
        at_factor ? SLUICE_AT(tile.data, tile.i, tile.j) : SLUICE_AT(sweep->B, i, j);
    const double work = extent(L, i) * extent(L, k) * (double)tiling_extent(sweep->rhs->cols, j);
    struct tile_op op = sweep->op;
    op.alpha = i == k ? 1 : -1;
    const bool is_next = i == k + (sweep->forwards ? 1 : -1);

    if (i == k)
        sluice_submit(flow, &tile_trsm, tile, SLUICE_UPDATE(sweep->B, k, j), site, SLUICE_VALUE(op),
                      SLUICE_PRIORITY(1), products(L, work / 2));
    else
        sluice_submit(flow, &tile_gemm, tile, SLUICE_READ(sweep->B, k, j),
                      SLUICE_UPDATE(sweep->B, i, j), site, SLUICE_VALUE(op),
                      SLUICE_PRIORITY(is_next), products(L, work));
}

static bool holds_row(struct block_of_tiles block, int64_t k)
{
    return k >= block.top && k < block.bottom;
}

/* For a few right-hand sides: they travel to the factor, which stays where it is. */
static void narrow_step(sluice_flow *flow, const struct sweep *sweep, struct block_of_tiles block,
                        int64_t k)
{
    const struct block_of_tiles ahead = ahead_of(sweep, block, k);
    const sluice_range readers = couplings(sweep, block, k);
    if (holds_row(block, k))
        submit(flow, sweep, k, 0, k, true);
    sluice_share(flow, sweep->B, k, 0, &readers, 1);
    for (int64_t i = ahead.top; i < ahead.bottom; i++)
        submit(flow, sweep, i, 0, k, true);
}

/* For many: the factor travels to them, and each rank visits only its own tiles. */
static void wide_step(sluice_flow *flow, const struct sweep *sweep, struct block_of_tiles block,
                      int64_t k)
{
    sluice_data *B = sweep->B;
    const struct block_of_tiles ahead = ahead_of(sweep, block, k);
    const int64_t width = block.right - block.left;
    for (int64_t j = block.left; j < block.right; j++) {
        const sluice_range column = sluice_tiles(B, ahead.top, ahead.bottom, j, j + 1);
        if (holds_row(block, k))
            submit(flow, sweep, k, j, k, false);
        sluice_share(flow, B, k, j, &column, 1);
    }
    for (int64_t i = ahead.top; i < ahead.bottom; i++) {
        const sluice_range row = sluice_tiles(B, i, i + 1, block.left, block.right);
        share(flow, coupling(sweep, i, k), &row, 1);
    }

    const int64_t base = flow_next_number(flow);
    const struct stride rows = matrix_own(sweep->rhs, ROWS, ahead.top);
    const struct stride cols = matrix_own(sweep->rhs, COLS, block.left);
    for (int64_t i = rows.first; i < ahead.bottom; i += rows.step) {
        for (int64_t j = cols.first; j < block.right; j += cols.step) {
            flow_set_next_number(flow, base + (i - block.top) * width + j - block.left);
            submit(flow, sweep, i, j, k, false);
        }
    }
    flow_set_next_number(flow, base + (block.bottom - block.top) * width);
}

/* The textbook loop, on one block of B. The rows before it in the sweep are solved already. */
static void solve_block(sluice_flow *flow, const struct sweep *sweep, struct block_of_tiles block)
{
    const int64_t tiles = sweep->L->tiles;
    /* A tile of B goes there and back, so it must be well under half a tile of the factor. */
    const bool is_narrow =
        sweep->B->cols == 1 && 4 * (double)sweep->rhs->spec.cols <= extent(sweep->L, 0);

    for (int64_t step = 0; step < (sweep->forwards ? block.bottom : tiles - block.top); step++) {
        const int64_t k = sweep->forwards ? step : tiles - 1 - step;
        (is_narrow ? narrow_step : wide_step)(flow, sweep, block, k);
        sluice_retire(flow, sluice_tiles(sweep->B, k, k + 1, block.left, block.right));
        sluice_retire(flow, couplings(sweep, block, k));
    }
}

static void substitute(sluice_flow *flow, const struct triangle *L, sluice_data *B, bool forwards)
{
    const struct sweep sweep = {
        .L = L,
        .B = B,
        .rhs = matrix_of(B),
        .forwards = forwards,
        .op = {.uplo = L->uplo, .trans_a = forwards == L->is_upper ? 'C' : 'N', .beta = 1},
    };
    const struct block_shape shape = block_shape_for(sweep.rhs, L->matrix, false);
    for (int64_t left = 0; left < B->cols; left += shape.cols) {
        const int64_t right = min64(left + shape.cols, B->cols);
        for (int64_t done = 0; done < B->rows; done += shape.rows) {
            const int64_t rows = min64(shape.rows, B->rows - done);
            const int64_t top = forwards ? done : B->rows - done - rows;
            solve_block(flow, &sweep, (struct block_of_tiles){top, top + rows, left, right});
        }
    }
}

sluice_status sluice_cholesky_solve(sluice_flow *flow, sluice_part part, sluice_data *factor,
                                    sluice_data *B)
{
    static const char caller[] = "sluice_cholesky_solve";
    struct triangle L;
    if (triangle_of(flow, caller, part, factor, &L) || !check_operand(flow, caller, B))
        return SLUICE_EINVAL;

    const sluice_matrix_spec *a = &L.matrix->spec;
    const sluice_matrix_spec *b = &matrix_of(B)->spec;
    if (B == factor || b->part || b->type != a->type)
        return sluice_flow_fail(flow, SLUICE_EINVAL,
                                "%s: B must be another, full matrix of the factor's type", caller);
    if (!tiling_equal(matrix_of(B)->rows, L.matrix->rows))
        return sluice_flow_fail(flow, SLUICE_EINVAL,
                                "%s: B has %" PRId64 " rows in tiles of %" PRId64
                                ", but the factor has %" PRId64 " in tiles of %" PRId64,
                                caller, b->rows, b->tile_rows, a->rows, a->tile_rows);

    if (B->cols) {
        sluice_reserve(flow, B, B->rows > 1 ? 2 : 1);
        sluice_retire(flow, sluice_all(B));
        substitute(flow, &L, B, true);
        substitute(flow, &L, B, false);
    }
    return SLUICE_OK;
}
