#include "linalg/patches.h"

#include "kernels/cpu/element.h"
#include "kernels/kernels.h"

static struct patch transposed(struct patch patch)
{
    patch.is_transposed = !patch.is_transposed;
    return patch;
}

static double area(struct patch patch)
{
    return (double)patch.region.rows * (double)patch.region.cols;
}

static double width(struct patch patch)
{
    return (double)(patch.is_transposed ? patch.region.rows : patch.region.cols);
}

struct patch_task {
    const sluice_kernel *kernel;
    struct tile_op op;
    int count;
    struct patch patches[3]; /* the output last */
    double multiplications;
};

static void submit(struct patch_call call, struct patch first, struct patch_task task)
{
    const struct patch output = task.patches[task.count - 1];
    const struct matrix *result = matrix_of(output.data);
    const struct patch site = call.is_at_first ? first : output;
    task.op.alpha = call.alpha;
    task.op.beta = call.beta;
    task.op.uplo = call.uplo;
    task.op.diag = call.diag;
    task.op.is_coarse = result->is_coarse;

    enum { OPTIONS = 4 };
    sluice_arg args[OPTIONS + COUNT_OF(task.patches)] = {
        SLUICE_VALUE(task.op), SLUICE_AT(site.data, site.i, site.j),
        SLUICE_PRIORITY(call.is_urgent),
        SLUICE_COST((type_is_complex(result->spec.type) ? 8 : 2) * task.multiplications)};
    for (int p = 0; p < task.count; p++) {
        args[OPTIONS + p] = patch_arg(task.patches[p]);
        task.op.regions[p] = task.patches[p].region;
    }
    sluice_submit_args(output.data->flow, task.kernel, args, OPTIONS + task.count);
}

void submit_gemm(struct patch_call call, struct patch A, struct patch B, struct patch C)
{
    const struct patch left = C.is_transposed ? transposed(B) : A;
    const struct patch right = C.is_transposed ? transposed(A) : B;
    const struct tile_op op = {.trans_a = patch_trans(left), .trans_b = patch_trans(right)};
    submit(call, A, (struct patch_task){&tile_gemm, op, 3, {left, right, C}, area(C) * width(A)});
}

void submit_trsm(struct patch_call call, struct patch T, struct patch B)
{
    const struct tile_op op = {.side = B.is_transposed ? 'R' : 'L',
                               .trans_a = patch_trans(B.is_transposed ? transposed(T) : T)};
    submit(call, T, (struct patch_task){&tile_trsm, op, 2, {T, B}, area(B) * width(T) / 2});
}

void submit_hemm(struct patch_call call, struct patch A, struct patch B, struct patch C)
{
    submit(call, A, (struct patch_task){&tile_hemm, {0}, 3, {A, B, C}, area(C) * width(A)});
}

void submit_rank_update(const sluice_kernel *kernel, struct patch_call call, struct patch A,
                        struct patch C)
{
    const struct tile_op op = {.trans_a = patch_trans(A)};
    submit(call, A, (struct patch_task){kernel, op, 2, {A, C}, area(C) * width(A) / 2});
}

void share_piece(const struct operand *X, struct piece rows, struct piece cols,
                 sluice_range readers)
{
    const struct patch patch = patch_to_read(X, rows, cols);
    sluice_share(X->data->flow, X->data, patch.i, patch.j, &readers, 1);
}

void retire_pieces(const struct operand *X, struct piece rows, struct piece cols)
{
    sluice_retire(X->data->flow, operand_tiles(X, rows, cols));
}

static double side(const struct span *span)
{
    return (double)span->tiling.size;
}

bool is_narrow(const struct operand *A, const struct operand *B)
{
    const double row_of_tiles = side(&B->rows) * side(&B->cols) * (double)span_tile_count(&B->cols);
    return 4 * row_of_tiles <= side(&A->rows) * side(&A->cols);
}

struct working_set working_set_of(const struct operand *A, const struct operand *B,
                                  const struct operand *C)
{
    const double size = (double)sluice_type_size(C->matrix->spec.type);
    const struct block_shape stored = memories_of(C->matrix);
    return (struct working_set){
        .tiles = {span_tile_count(&C->rows), span_tile_count(&C->cols)},
        .memories = C->is_transposed ? (struct block_shape){stored.cols, stored.rows} : stored,
        .on_cores = C->matrix->spec.prefer_cores,
        .takes_no_room = takes_no_room(C->matrix),
        .tile_bytes = size * side(&C->rows) * side(&C->cols),
        .row_bytes = size * side(&C->rows) * side(&A->cols),
        .col_bytes = size * side(&B->rows) * side(&C->cols)};
}
