/* Level 3 BLAS on tiles. */
#include "base/number.h"
#include "kernels/cpu/blas.h"
#include "kernels/cpu/blocked.h"
#include "kernels/cpu/cpu.h"
#include "kernels/cpu/element.h"

/* Stock trsm is much slower than gemm, so only triangles up to this size are left to it. */
enum { TRSM_LEAF = 48, SPLIT_MULTIPLE = 8 };
/* Long enough that packing the other operand again for each slice costs little. */
enum { SLICE_LENGTH = 768 };

/* The options as BLAS takes them. */
struct call {
    const struct blas *blas;
    char side, uplo, trans_a, trans_b, diag;
    union scalar alpha, beta;
};

static char letter(char given, char fallback)
{
    if (given)
        return given;
    return fallback;
}

static struct call call_for(const struct tile_op *op, sluice_type type)
{
    return (struct call){.blas = blas_for(type),
                         .side = letter(op->side, 'L'),
                         .uplo = letter(op->uplo, 'L'),
                         .trans_a = letter(op->trans_a, 'N'),
                         .trans_b = letter(op->trans_b, 'N'),
                         .diag = letter(op->diag, 'N'),
                         .alpha = scalar_for(type, op->alpha),
                         .beta = scalar_for(type, op->beta)};
}

sluice_status cpu_gemm(sluice_task *task, const struct tile_op *op, const sluice_tile tiles[])
{
    if (tiles[2].cols == 1 && !is_transposed(op->trans_b) && op->beta == 1 &&
        !type_is_complex(tiles[2].type))
        return cpu_gemv(task, op, tiles);
    const struct micro_kernels *micro = micro_kernels_for(op, &tiles[2]);
    if (micro && tiles[0].rows && tiles[0].cols)
        return blocked_gemm(micro, task, op, 0, tiles);

    const struct call c = call_for(op, tiles[2].type);
    const struct fortran_tile A = fortran_tile(&tiles[0]);
    const struct fortran_tile B = fortran_tile(&tiles[1]);
    const struct fortran_tile C = fortran_tile(&tiles[2]);
    c.blas->gemm(&c.trans_a, &c.trans_b, &C.rows, &C.cols,
                 is_transposed(c.trans_a) ? &A.rows : &A.cols, &c.alpha, A.data, &A.ld, B.data,
                 &B.ld, &c.beta, C.data, &C.ld, 1, 1);
    return SLUICE_OK;
}

struct sliced_product {
    const struct tile_op *op;
    const sluice_tile *tiles;
    bool by_rows;
    int64_t length;
};

static sluice_tile slice_of(sluice_tile tile, bool of_rows, int64_t first, int64_t length)
{
    return of_rows ? tile_part(tile, first, 0, min64(length, tile.rows - first), tile.cols)
                   : tile_part(tile, 0, first, tile.rows, min64(length, tile.cols - first));
}

static sluice_status multiply_slice(void *context, int64_t index)
{
    const struct sliced_product *product = context;
    const struct tile_op *op = product->op;
    const int64_t first = index * product->length;
    sluice_tile tiles[] = {product->tiles[0], product->tiles[1],
                           slice_of(product->tiles[2], product->by_rows, first, product->length)};
    if (product->by_rows)
        tiles[0] = slice_of(tiles[0], !is_transposed(op->trans_a), first, product->length);
    else
        tiles[1] = slice_of(tiles[1], is_transposed(op->trans_b), first, product->length);
    return cpu_gemm(NULL, op, tiles);
}

sluice_status cpu_parallel_gemm(sluice_task *task, const struct tile_op *op,
                                const sluice_tile tiles[])
{
    struct sliced_product product = {op, tiles, tiles[2].rows >= tiles[2].cols, SLICE_LENGTH};
    return sluice_task_slices(task, divide_up(max64(tiles[2].rows, tiles[2].cols), SLICE_LENGTH),
                              multiply_slice, &product);
}

sluice_status cpu_hemm(sluice_task *task, const struct tile_op *op, const sluice_tile tiles[])
{
    (void)task;
    const struct call c = call_for(op, tiles[2].type);
    const struct fortran_tile A = fortran_tile(&tiles[0]);
    const struct fortran_tile B = fortran_tile(&tiles[1]);
    const struct fortran_tile C = fortran_tile(&tiles[2]);
    c.blas->hemm("L", &c.uplo, &C.rows, &C.cols, &c.alpha, A.data, &A.ld, B.data, &B.ld, &c.beta,
                 C.data, &C.ld, 1, 1);
    return SLUICE_OK;
}

static sluice_status update_triangle(sluice_task *task, herk_fn *routine, const char *transposed,
                                     const struct tile_op *op, const sluice_tile tiles[])
{
    const struct call c = call_for(op, tiles[1].type);
    const bool is_inner = is_transposed(c.trans_a);
    const struct micro_kernels *micro = micro_kernels_for(op, &tiles[1]);
    if (micro && tiles[0].rows && tiles[0].cols) {
        struct tile_op product = *op;
        product.trans_a = product.trans_b = 'N';
        *(is_inner ? &product.trans_a : &product.trans_b) = *transposed;
        const sluice_tile *C = &tiles[1];
        const sluice_status status =
            blocked_gemm(micro, task, &product, c.uplo, (sluice_tile[]){tiles[0], tiles[0], *C});
        for (int64_t i = 0; *transposed == 'C' && type_is_complex(C->type) && i < C->rows; i++)
            element_put(C, i, i, creal(element_at(C, i, i)));
        return status;
    }
    const struct fortran_tile A = fortran_tile(&tiles[0]);
    const struct fortran_tile C = fortran_tile(&tiles[1]);
    routine(&c.uplo, is_inner ? transposed : "N", &C.rows, is_inner ? &A.rows : &A.cols, &c.alpha,
            A.data, &A.ld, &c.beta, C.data, &C.ld, 1, 1);
    return SLUICE_OK;
}

sluice_status cpu_herk(sluice_task *task, const struct tile_op *op, const sluice_tile tiles[])
{
    return update_triangle(task, blas_for(tiles[1].type)->herk, "C", op, tiles);
}

sluice_status cpu_syrk(sluice_task *task, const struct tile_op *op, const sluice_tile tiles[])
{
    return update_triangle(task, blas_for(tiles[1].type)->syrk, "T", op, tiles);
}

static sluice_status apply_by_blas(const struct tile_op *op, bool solves, const sluice_tile tiles[])
{
    const struct call c = call_for(op, tiles[1].type);
    const struct fortran_tile T = fortran_tile(&tiles[0]);
    const struct fortran_tile B = fortran_tile(&tiles[1]);
    (solves ? c.blas->trsm : c.blas->trmm)(&c.side, &c.uplo, &c.trans_a, &c.diag, &B.rows, &B.cols,
                                           &c.alpha, T.data, &T.ld, B.data, &B.ld, 1, 1, 1, 1);
    return SLUICE_OK;
}

/* Halve T. Each half acts on its part of B, and the corner carries one part to the other. */
static sluice_status apply_triangle(sluice_task *task, const struct tile_op *op, bool solves,
                                    const sluice_tile tiles[])
{
    const sluice_tile T = tiles[0];
    const struct micro_kernels *micro = micro_kernels_for(op, &tiles[1]);
    if (micro && !type_is_complex(T.type) && T.rows <= MOST_TRIANGLE_ORDER)
        return blocked_triangle(micro, task, op, solves, tiles);
    if (T.rows <= TRSM_LEAF || (!micro && !solves))
        return apply_by_blas(op, solves, tiles);

    const bool left = op->side != 'R';
    const bool lower = op->uplo != 'U';
    const int64_t head = round_up(
        T.rows / 2, micro ? micro->rows / (type_is_complex(T.type) ? 2 : 1) : SPLIT_MULTIPLE);
    const int64_t tail = T.rows - head;
    const sluice_tile halves[][2] = {
        {tile_part(T, 0, 0, head, head), slice_of(tiles[1], left, 0, head)},
        {tile_part(T, head, head, tail, tail), slice_of(tiles[1], left, head, tail)}};
    const sluice_tile corner =
        lower ? tile_part(T, head, 0, tail, head) : tile_part(T, 0, head, head, tail);

    const bool acts_as_lower = lower != is_transposed(op->trans_a);
    const sluice_tile *giver = halves[acts_as_lower != left];
    const sluice_tile *taker = halves[acts_as_lower == left];
    struct tile_op carry = {.alpha = solves ? -1 : op->alpha, .beta = solves ? op->alpha : 1};
    *(left ? &carry.trans_a : &carry.trans_b) = op->trans_a;
    struct tile_op last = *op;
    last.alpha = solves ? 1 : op->alpha;

    /* A solve carries the giver's new values, and a product its old ones. */
    sluice_status status = apply_triangle(task, op, solves, solves ? giver : taker);
    if (!status)
        status =
            cpu_gemm(NULL, &carry,
                     (sluice_tile[]){left ? corner : giver[1], left ? giver[1] : corner, taker[1]});
    return status ? status : apply_triangle(task, &last, solves, solves ? taker : giver);
}

sluice_status cpu_trmm(sluice_task *task, const struct tile_op *op, const sluice_tile tiles[])
{
    return apply_triangle(task, op, false, tiles);
}

sluice_status cpu_trsm(sluice_task *task, const struct tile_op *op, const sluice_tile tiles[])
{
    return apply_triangle(task, op, true, tiles);
}
