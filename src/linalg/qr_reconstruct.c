/*
 * LAPACK's reflectors from the first columns Q1 of a tree's Q (Ballard and others, 2014). With
 * signs S that keep the pivots away from zero, Q1 - S = V U is an LU factorization without
 * exchanges. Then T = -U S V^-H, and R becomes S R.
 */
#include "kernels/cpu/cpu.h"
#include "linalg/qr.h"

/* The pivot is the element less its sign in S, which moves it away from zero. */
static double sign_for(double complex element_or_pivot)
{
    return creal(element_or_pivot) < 0 ? 1 : -1;
}

static sluice_status factor_less_signs(sluice_task *task, sluice_tile A)
{
    if (A.rows == 1) {
        const double complex element = element_at(&A, 0, 0);
        element_put(&A, 0, 0, element - sign_for(element));
        return SLUICE_OK;
    }
    const int64_t head = A.rows / 2;
    const int64_t tail = A.rows - head;
    const sluice_tile A11 = tile_part(A, 0, 0, head, head);
    const sluice_tile A12 = tile_part(A, 0, head, head, tail);
    const sluice_tile A21 = tile_part(A, head, 0, tail, head);
    const sluice_tile A22 = tile_part(A, head, head, tail, tail);

    sluice_status status = factor_less_signs(task, A11);
    if (!status)
        status =
            cpu_trsm(task, &(struct tile_op){.diag = 'U', .alpha = 1}, (sluice_tile[]){A11, A12});
    if (!status)
        status = cpu_trsm(task, &(struct tile_op){.side = 'R', .uplo = 'U', .alpha = 1},
                          (sluice_tile[]){A11, A21});
    if (!status)
        status = cpu_gemm(task, &(struct tile_op){.alpha = -1, .beta = 1},
                          (sluice_tile[]){A21, A12, A22});
    return status ? status : factor_less_signs(task, A22);
}

/* (Q, V, U, T): all that concerns the square at the top, where V holds R. */
static sluice_status reconstruct_top(sluice_task *task, const sluice_tile tiles[],
                                     const void *value)
{
    (void)value;
    const sluice_tile U = tiles[2];
    const sluice_tile T = tiles[3];
    const sluice_tile Q = tile_part(tiles[0], 0, 0, U.rows, U.cols);
    const sluice_tile V = tile_part(tiles[1], 0, 0, U.rows, U.cols);

    cpu_add(task, &(struct tile_op){.alpha = 1}, (sluice_tile[]){Q, U});
    const sluice_status status = factor_less_signs(task, U);
    if (status)
        return status;
    cpu_add(task, &(struct tile_op){.uplo = 'L', .diag = 'U', .alpha = 1}, (sluice_tile[]){U, V});
    cpu_set(task, &(struct tile_op){0}, &T);
    for (int64_t col = 0; col < U.cols; col++) {
        const double sign = sign_for(element_at(&U, col, col));
        for (int64_t row = 0; row <= col; row++) {
            element_put(&T, row, col, -sign * element_at(&U, row, col));
            element_put(&V, row, col,
                        sign_for(element_at(&U, row, row)) * element_at(&V, row, col));
        }
    }
    return cpu_trsm(task, &(struct tile_op){.side = 'R', .trans_a = 'C', .diag = 'U', .alpha = 1},
                    (sluice_tile[]){U, T});
}

bool qr_reconstruct(struct qr *qr, sluice_data *Q)
{
    static const sluice_kernel tile_reconstruct = {.name = "reconstruct", .cpu = reconstruct_top};
    sluice_flow *flow = qr->base.flow;
    sluice_data *V = qr->levels[0].V;
    const struct matrix *leaves = qr_matrix(qr);
    const int64_t order = leaves->spec.cols;
    const int64_t below = leaves->spec.rows - order;
    sluice_data *U = qr_matrix_like(leaves, leaves->cols, leaves->cols);
    sluice_data *T = U ? qr_matrix_like(leaves, leaves->cols, leaves->cols) : NULL;
    if (T) {
        const sluice_block rest = sluice_block_at(V, order, 0, below, order);
        sluice_submit(flow, &tile_reconstruct, SLUICE_READ(Q, 0, 0), SLUICE_UPDATE(V, 0, 0),
                      SLUICE_WRITE(U, 0, 0), SLUICE_WRITE(T, 0, 0));
        sluice_copy(flow, SLUICE_FULL, sluice_block_at(Q, order, 0, below, order), rest);
        sluice_trsm(flow, SLUICE_RIGHT, SLUICE_UPPER, SLUICE_NON_UNIT, sluice_real(1),
                    sluice_whole(U), rest);
        qr_drop_triangles_and_tree(qr);
        qr->levels[0].T = T;
    }
    sluice_data_destroy(U);
    return T != NULL;
}
