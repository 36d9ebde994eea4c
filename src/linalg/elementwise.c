/* Copying, adding and scaling blocks. Each task runs at its output. */
#include "linalg/elementwise.h"

#include "kernels/kernels.h"
#include "linalg/arguments.h"
#include "linalg/update.h"

/* Bound `op` to the `part` of its block, if the diagonal may cross these rows and columns. */
static struct tile_op within_part(struct tile_op op, sluice_part part, struct piece rows,
                                  struct piece cols)
{
    op.diagonal = cols.start - rows.start;
    if (!part_holds(part, rows, cols))
        op.uplo = part_letter(part);
    return op;
}

static const struct span *coarser(const struct span *a, const struct span *b)
{
    return a->tiling.size > b->tiling.size ? a : b;
}

static void add_pieces(sluice_part part, struct tile_op op, const struct operand *A,
                       const struct operand *B, struct piece rows, struct piece cols)
{
    const struct cuts row_cuts = {{&A->rows, &B->rows}};
    const struct cuts col_cuts = {{&A->cols, &B->cols}};
    for_each_piece (j, &col_cuts, cols) {
        for_each_piece (i, &row_cuts, rows) {
            if (!part_meets(part, i, j))
                continue;
            const struct patch from = patch_to_read(A, i, j);
            const struct patch to = patch_to_write(B, i, j, part, op.beta == 0);
            struct tile_op add = within_part(op, part, i, j);
            add.trans_a = patch_trans(from);
            add.regions[0] = from.region;
            add.regions[1] = to.region;
            sluice_submit(B->data->flow, &tile_add, patch_arg(from), patch_arg(to),
                          SLUICE_VALUE(add));
        }
    }
}

void operand_add(sluice_part part, double _Complex alpha, struct operand A, double _Complex beta,
                 struct operand B)
{
    if (B.is_transposed) {
        operand_add(part_transposed(part), alpha, operand_transposed(A), beta,
                    operand_transposed(B));
        return;
    }
    /* The larger tiles lead, so that each is needed for one stretch of the loop. */
    const struct cuts row_cuts = {{coarser(&A.rows, &B.rows)}};
    const struct cuts col_cuts = {{coarser(&A.cols, &B.cols)}};
    for_each_piece (cols, &col_cuts, all_of(B.cols)) {
        for_each_piece (rows, &row_cuts, all_of(B.rows)) {
            add_pieces(part, (struct tile_op){.alpha = alpha, .beta = beta}, &A, &B, rows, cols);
            sluice_retire(B.data->flow, operand_tiles(&A, rows, cols));
        }
    }
}

/* Apply a kernel of one tile to the `part` of B. */
static void map(const sluice_kernel *kernel, struct tile_op op, sluice_part part, struct operand B)
{
    const struct cuts row_cuts = {{&B.rows}};
    const struct cuts col_cuts = {{&B.cols}};
    for_each_piece (j, &col_cuts, all_of(B.cols)) {
        for_each_piece (i, &row_cuts, all_of(B.rows)) {
            const bool has_diagonal = length_of(common(i, j)) > 0;
            if (!part_meets(part, i, j) || (op.beta == 1 && !has_diagonal))
                continue;
            const struct patch patch =
                patch_to_write(&B, i, j, part, kernel == &tile_set && op.beta == 0);
            struct tile_op bounded = within_part(op, part, i, j);
            bounded.regions[0] = patch.region;
            sluice_submit(B.data->flow, kernel, patch_arg(patch), SLUICE_VALUE(bounded));
        }
    }
}

void operand_set(sluice_part part, double _Complex alpha, double _Complex beta, struct operand B)
{
    if (alpha != 0 || beta != 1)
        map(&tile_set, (struct tile_op){.alpha = alpha, .beta = beta},
            B.is_transposed ? part_transposed(part) : part,
            B.is_transposed ? operand_transposed(B) : B);
}

void block_add(sluice_flow *flow, sluice_part part, double _Complex alpha, sluice_block A,
               double _Complex beta, sluice_block B)
{
    if (alpha == 0)
        block_set(flow, part, 0, beta, B);
    else
        operand_add(part, alpha, operand_of(A), beta, operand_of(B));
}

void block_set(sluice_flow *flow, sluice_part part, double _Complex alpha, double _Complex beta,
               sluice_block B)
{
    (void)flow;
    operand_set(part, alpha, beta, operand_of(B));
}

static sluice_status add_in_place(sluice_task *task, const sluice_tile tiles[], const void *value)
{
    const struct tile_op *op = value;
    const sluice_tile tile = tile_region(tiles[0], op->regions[0]);
    return engine_of(task)->add(task, op, (sluice_tile[]){tile, tile});
}

void block_conjugate(sluice_flow *flow, sluice_block B)
{
    static const sluice_kernel conjugate = ENGINE_KERNEL("conjugate", add_in_place);
    (void)flow;
    if (block_is_complex(B))
        map(&conjugate, (struct tile_op){.trans_a = 'R', .alpha = 1}, SLUICE_FULL, operand_of(B));
}

sluice_block sluice_whole(sluice_data *matrix)
{
    const sluice_matrix_spec *spec = sluice_matrix_describe(matrix);
    return sluice_block_at(matrix, 0, 0, spec ? spec->rows : 0, spec ? spec->cols : 0);
}

static sluice_status check_copy(sluice_flow *flow, sluice_part part, sluice_block from,
                                sluice_block to)
{
    if ((unsigned)part > SLUICE_UPPER)
        return sluice_fail(SLUICE_EINVAL, "the part must be SLUICE_FULL, _LOWER or _UPPER");
    const struct argument source = {"the source", from, from.op ? part_transposed(part) : part};
    const struct argument target = {"the target", to, part};
    if (check_block(flow, source) || check_block(flow, target) || check_output(target, source))
        return SLUICE_EINVAL;
    if (block_rows(from) != to.rows || block_cols(from) != to.cols)
        return fail_shapes(source, target, "they must have one shape");

    const sluice_type a = block_type(from);
    const sluice_type b = block_type(to);
    if (a != b && (a > SLUICE_C128 || b > SLUICE_C128))
        return sluice_fail(SLUICE_EINVAL, "only floating-point types are converted");
    if (block_is_complex(from) && !block_is_complex(to))
        return sluice_fail(SLUICE_EINVAL, "the source is complex, but the target is real");
    return SLUICE_OK;
}

sluice_status sluice_copy(sluice_flow *flow, sluice_part part, sluice_block from, sluice_block to)
{
    if (check_copy(flow, part, from, to))
        return refuse_call(flow, "sluice_copy");
    reserve_output(flow, to, 1);
    block_add(flow, part, 1, from, 0, to);
    return SLUICE_OK;
}
