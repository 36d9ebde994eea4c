/* The Cholesky factorization, right-looking. The upper case is the transpose of the lower. */
#include "linalg/triangle.h"

#include <sluice/linalg.h>

/* The next panel goes first, so that it is factored and sent while the rest is updated. */
enum { NEXT_PANEL = 1, PANEL, DIAGONAL };

static void factor_panel(sluice_flow *flow, const struct triangle *A, int64_t k)
{
    const struct tile_op op = {.side = A->is_upper ? 'L' : 'R', .uplo = A->uplo, .trans_a = 'C'};
    const int64_t nt = A->tiles;
    const double width = extent(A, k);

    sluice_submit(flow, &tile_potrf, RW(A, k, k), SLUICE_VALUE(op), SLUICE_PRIORITY(DIAGONAL),
                  products(A, width * width * width / 6));
    const sluice_range panel = lower_tiles(A, k + 1, nt, k, k + 1);
    share(flow, RD(A, k, k), &panel, 1);

    for (int64_t i = k + 1; i < nt; i++) {
        sluice_submit(flow, &tile_trsm, RD(A, k, k), RW(A, i, k), SLUICE_VALUE(op),
                      SLUICE_PRIORITY(PANEL), products(A, extent(A, i) * width * width / 2));
        const sluice_range row_and_column[] = {lower_tiles(A, i, i + 1, k + 1, i + 1),
                                               lower_tiles(A, i, nt, i, i + 1)};
        share(flow, RD(A, i, k), row_and_column, 2);
    }
}

/* A(i, j) -= A(i, k) A(j, k)^H */
static void update_tile(sluice_flow *flow, const struct triangle *A, int64_t i, int64_t j,
                        int64_t k)
{
    const struct tile_op op = {
        .uplo = A->uplo, .trans_a = A->is_upper ? 'C' : 'N', .trans_b = A->is_upper ? 'N' : 'C'};
    const sluice_arg priority = SLUICE_PRIORITY(j == k + 1 ? NEXT_PANEL : 0);
    const double work = extent(A, i) * extent(A, j) * extent(A, k);

    if (i == j)
        sluice_submit(flow, &tile_herk, RD(A, j, k), RW(A, j, j), SLUICE_VALUE(op), priority,
                      products(A, work / 2));
    else
        sluice_submit(flow, &tile_gemm, RD(A, A->is_upper ? j : i, k),
                      RD(A, A->is_upper ? i : j, k), RW(A, i, j), SLUICE_VALUE(op), priority,
                      products(A, work));
}

/* The panel is shared already, so each rank visits only its own tiles and counts the others. */
static void update_trailing(sluice_flow *flow, const struct triangle *A, int64_t k)
{
    const int64_t nt = A->tiles;
    const int64_t base = flow_next_number(flow);
    const struct stride cols = lower_own(A, COLS, k + 1);
    for (int64_t j = cols.first; j < nt; j += cols.step) {
        const struct stride rows = lower_own(A, ROWS, j);
        for (int64_t i = rows.first; i < nt; i += rows.step) {
            flow_set_next_number(flow, base + i + j * nt);
            update_tile(flow, A, i, j, k);
        }
    }
    flow_set_next_number(flow, base + nt * nt);
}

sluice_status sluice_cholesky(sluice_flow *flow, sluice_part part, sluice_data *A)
{
    struct triangle L;
    const sluice_status status = triangle_of(flow, "sluice_cholesky", part, A, &L);
    if (status)
        return status;

    /* A rank must hold no copy of a tile whose updates it does not visit. */
    sluice_retire(flow, sluice_all(A));
    for (int64_t k = 0; k < L.tiles; k++) {
        factor_panel(flow, &L, k);
        update_trailing(flow, &L, k);
        sluice_retire(flow, lower_tiles(&L, k, L.tiles, k, k + 1));
    }
    return SLUICE_OK;
}
