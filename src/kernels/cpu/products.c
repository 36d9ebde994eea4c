/* Level 3 BLAS on tiles. */
#include "base/number.h"
#include "kernels/cpu/blas.h"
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

static sluice_status update_triangle(herk_fn *routine, const char *transposed,
                                     const struct tile_op *op, const sluice_tile tiles[])
{
    const struct call c = call_for(op, tiles[1].type);
    const struct fortran_tile A = fortran_tile(&tiles[0]);
    const struct fortran_tile C = fortran_tile(&tiles[1]);
    const bool is_inner = is_transposed(c.trans_a);
    routine(&c.uplo, is_inner ? transposed : "N", &C.rows, is_inner ? &A.rows : &A.cols, &c.alpha,
            A.data, &A.ld, &c.beta, C.data, &C.ld, 1, 1);
    return SLUICE_OK;
}

sluice_status cpu_herk(sluice_task *task, const struct tile_op *op, const sluice_tile tiles[])
{
    (void)task;
    return update_triangle(blas_for(tiles[1].type)->herk, "C", op, tiles);
}

sluice_status cpu_syrk(sluice_task *task, const struct tile_op *op, const sluice_tile tiles[])
{
    (void)task;
    return update_triangle(blas_for(tiles[1].type)->syrk, "T", op, tiles);
}

static sluice_status apply_triangle(trsm_fn *routine, const struct tile_op *op,
                                    const sluice_tile tiles[])
{
    const struct call c = call_for(op, tiles[1].type);
    const struct fortran_tile T = fortran_tile(&tiles[0]);
    const struct fortran_tile B = fortran_tile(&tiles[1]);
    routine(&c.side, &c.uplo, &c.trans_a, &c.diag, &B.rows, &B.cols, &c.alpha, T.data, &T.ld,
            B.data, &B.ld, 1, 1, 1, 1);
    return SLUICE_OK;
}

sluice_status cpu_trmm(sluice_task *task, const struct tile_op *op, const sluice_tile tiles[])
{
    (void)task;
    return apply_triangle(blas_for(tiles[1].type)->trmm, op, tiles);
}

/* Halve T, solve with one half, subtract its share from the rest of B, and solve with the other. */
sluice_status cpu_trsm(sluice_task *task, const struct tile_op *op, const sluice_tile tiles[])
{
    const sluice_tile T = tiles[0];
    if (T.rows <= TRSM_LEAF)
        return apply_triangle(blas_for(T.type)->trsm, op, tiles);

    const bool left = op->side != 'R';
    const bool lower = op->uplo != 'U';
    const int64_t head = round_up(T.rows / 2, SPLIT_MULTIPLE);
    const int64_t tail = T.rows - head;
    const sluice_tile halves[][2] = {
        {tile_part(T, 0, 0, head, head), slice_of(tiles[1], left, 0, head)},
        {tile_part(T, head, head, tail, tail), slice_of(tiles[1], left, head, tail)}};
    const sluice_tile corner =
        lower ? tile_part(T, head, 0, tail, head) : tile_part(T, 0, head, head, tail);

    const bool acts_as_lower = lower != is_transposed(op->trans_a);
    const sluice_tile *first = halves[acts_as_lower != left];
    const sluice_tile *second = halves[acts_as_lower == left];
    struct tile_op subtract = {.alpha = -1, .beta = op->alpha};
    *(left ? &subtract.trans_a : &subtract.trans_b) = op->trans_a;
    struct tile_op unscaled = *op;
    unscaled.alpha = 1;

    cpu_trsm(task, op, first);
    cpu_gemm(task, &subtract,
             (sluice_tile[]){left ? corner : first[1], left ? first[1] : corner, second[1]});
    return cpu_trsm(task, &unscaled, second);
}
