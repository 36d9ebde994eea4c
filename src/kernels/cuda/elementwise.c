/* Adding, copying and setting tiles, and moving their rows, with kernels of our own. */
#include "kernels/cuda/cuda.h"

#include "base/number.h"
#include "flow/services.h"

#include <complex.h>

static struct elementwise_args args_for(const struct tile_op *op, sluice_tile B)
{
    const bool spares_diagonal = op->diag == 'U';
    return (struct elementwise_args){
        .to = view_of(B),
        .alpha = {creal(op->alpha), cimag(op->alpha)},
        .beta = {creal(op->beta), cimag(op->beta)},
        .least = op->uplo == 'L' ? op->diagonal + spares_diagonal : INT64_MIN,
        .most = op->uplo == 'U' ? op->diagonal - spares_diagonal : INT64_MAX,
        .diagonal = op->diagonal};
}

sluice_status queue_add(const struct device_slot *slot, struct tile_op op, sluice_tile A,
                        sluice_tile B)
{
    if (B.rows == 0 || B.cols == 0)
        return SLUICE_OK;
    struct elementwise_args args = args_for(&op, B);
    args.transposes = is_transposed(op.trans_a);
    args.conjugates =
        (op.trans_a == 'C' || op.trans_a == 'R') && (A.type == SLUICE_C64 || A.type == SLUICE_C128);
    args.from = view_of(args.transposes ? tile_part(A, 0, 0, B.cols, B.rows)
                                        : tile_part(A, 0, 0, B.rows, B.cols));
    const bool is_copy = op.alpha == 1 && op.beta == 0 && A.type == B.type && !args.conjugates;
    return launch(slot, is_copy ? COPY_ELEMENTS : ADD_ELEMENTS,
                  shape_over(B.rows, B.cols, args.transposes), &args);
}

sluice_status queue_set(const struct device_slot *slot, struct tile_op op, sluice_tile B)
{
    if (B.rows == 0 || B.cols == 0 || (op.alpha == 0 && op.beta == 1))
        return SLUICE_OK;
    struct elementwise_args args = args_for(&op, B);
    return launch(slot, SET_ELEMENTS, shape_over(B.rows, B.cols, false), &args);
}

/* The host cannot know how many pairs there are, so the grid is for a share of the bound. */
static sluice_status launch_on_pairs(sluice_task *task, enum own_kernel kernel,
                                     const struct row_pairs *pairs, struct pairs_args args)
{
    enum { PAIRS_A_THREAD = 8, WARP = 32 };
    if (pairs->most_pairs == 0 || pairs->first_segment == pairs->end_segment || args.X.cols == 0)
        return SLUICE_OK;
    args.words = pairs->words;
    args.pairs_at = pairs->pairs_at;
    args.first_segment = pairs->first_segment;
    args.end_segment = pairs->end_segment;
    const int64_t threads =
        clamp64(pairs->most_pairs / PAIRS_A_THREAD, min64(pairs->most_pairs, WARP), INT32_MAX);
    return launch(task_slot(task), kernel, shape_over(threads, args.X.cols, kernel == COPY_PAIRS),
                  &args);
}

/* A row may stand in several segments, so they take turns. */
sluice_status cuda_swap_rows(sluice_task *task, const struct row_pairs *pairs, const sluice_tile *X,
                             const sluice_tile *Y)
{
    sluice_status status = SLUICE_OK;
    for (struct row_pairs one = *pairs; !status && one.first_segment < pairs->end_segment;
         one.first_segment++) {
        one.end_segment = one.first_segment + 1;
        status = launch_on_pairs(task, SWAP_PAIRS, &one,
                                 (struct pairs_args){.X = view_of(*X), .Y = view_of(*Y)});
    }
    return status;
}

sluice_status cuda_copy_rows(sluice_task *task, const struct row_pairs *pairs, const sluice_tile *X,
                             const struct row_buffer *buffer, bool to_buffer)
{
    const struct pairs_args args = {.X = view_of(*X),
                                    .Y = view_of(buffer->tile),
                                    .base_segment = buffer->base_segment,
                                    .member = buffer->member,
                                    .to_buffer = to_buffer};
    return launch_on_pairs(task, COPY_PAIRS, pairs, args);
}
