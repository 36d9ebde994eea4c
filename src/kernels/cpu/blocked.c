/*
 * Where an operand is packed, by this task or once for many, changes no bit of the result: the
 * blocks and the order of the sums follow from the shape alone.
 */
#include "kernels/cpu/blocked.h"

#include "base/number.h"
#include "base/spinlock.h"
#include "base/status.h"
#include "flow/services.h"

#include <complex.h>
#include <stdlib.h>

/* A thinner output is mostly padding in a patch. */
enum { LEAST_SIDE = 4 };
/* With so few columns in C, packing A costs more than it saves. */
enum { MOST_COLS_IN_PLACE = 16 };
enum { MOST_COLS_A_BLOCK = 768 };

const struct micro_kernels *micro_kernels_of(enum vector_unit unit, sluice_type type)
{
    static const struct micro_kernels *const table[VECTOR_UNITS][2] = {
        [BY_BLAS] = {NULL, NULL},
#if defined(__x86_64__)
        [BY_AVX2] = {&micro_avx2_float, &micro_avx2_double},
        [BY_AVX512] = {&micro_avx512_float, &micro_avx512_double},
#elif defined(__aarch64__)
        [BY_NEON] = {&micro_neon_float, &micro_neon_double},
#endif
    };
    return type == SLUICE_F32 || type == SLUICE_F64 ? table[unit][type == SLUICE_F64] : NULL;
}

const struct micro_kernels *micro_kernels_for(const struct tile_op *op, const sluice_tile *output)
{
    if (op->alpha == 0 || min64(output->rows, output->cols) < LEAST_SIDE)
        return NULL;
    return micro_kernels_of(vector_unit_chosen(), output->type);
}

/* A tile, as lines that are its rows or its columns. It is packed one slab of depth at a time. */
struct operand {
    const struct micro_kernels *micro;
    const sluice_tile *tile;
    bool is_by_rows;
    int64_t count, depth, slab;
    const char *packed; /* all of it, if it is shared with other tasks */
};

/* The size of the fewest equal parts, none above `most`, in multiples of `unit`. */
static int64_t even_part(int64_t length, int64_t most, int64_t unit)
{
    const int64_t parts = divide_up(length, max64(round_down(most, unit), unit));
    return round_up(divide_up(length, parts), unit);
}

static struct operand operand_of(const struct micro_kernels *micro, const sluice_tile *tile,
                                 bool is_by_rows)
{
    const int64_t depth = is_by_rows ? tile->cols : tile->rows;
    return (struct operand){micro,      tile,
                            is_by_rows, is_by_rows ? tile->rows : tile->cols,
                            depth,      even_part(depth, micro->depth, micro->lanes),
                            NULL};
}

static struct lines in_place(const struct operand *x, int64_t line, int64_t from)
{
    const int64_t line_step = x->is_by_rows ? 1 : x->tile->ld;
    const int64_t depth_step = x->is_by_rows ? x->tile->ld : 1;
    return (struct lines){(char *)x->tile->data +
                              (line * line_step + from * depth_step) * x->micro->size,
                          line_step * x->micro->lanes, line_step, depth_step};
}

static struct lines packed_at(const struct micro_kernels *micro, const void *data, int64_t depth)
{
    return (struct lines){(void *)data, depth * micro->lanes, 1, micro->lanes};
}

static int64_t packed_bytes(const struct micro_kernels *micro, int64_t count, int64_t depth)
{
    return round_up(count, micro->rows) * depth * micro->size;
}

static void pack_whole(const void *operand, void *packed)
{
    const struct operand *x = operand;
    for (int64_t from = 0; from < x->depth; from += x->slab) {
        const struct lines plain = in_place(x, 0, from);
        x->micro->pack(&plain, x->count, min64(x->slab, x->depth - from),
                       (char *)packed + packed_bytes(x->micro, x->count, from));
    }
}

static void share_packed(sluice_task *task, struct operand *x)
{
    const struct derivation packing = {x->tile, x->is_by_rows,
                                       packed_bytes(x->micro, x->count, x->depth), pack_whole, x};
    x->packed = task_derived(task, &packing);
}

/* Some lines of the slab that starts at `from`, packed: in the shared copy, or else in `room`. */
static struct lines packed_block(const struct operand *x, int64_t line, int64_t count, int64_t from,
                                 void *room)
{
    const struct micro_kernels *micro = x->micro;
    const int64_t depth = min64(x->slab, x->depth - from);
    if (x->packed)
        return packed_at(
            micro, x->packed + packed_bytes(micro, x->count, from) + line * depth * micro->size,
            depth);
    const struct lines plain = in_place(x, line, from);
    micro->pack(&plain, count, depth, room);
    return packed_at(micro, room, depth);
}

/* Not aligned_alloc(), after which glibc's heap grows and shrinks by whole pages at every call. */
static char *new_room(int64_t bytes, void **allocation)
{
    *allocation = malloc((size_t)bytes + CACHE_LINE);
    return *allocation ? (char *)*allocation + -(uintptr_t)*allocation % CACHE_LINE : NULL;
}

struct blocking {
    struct operand A, B;
    bool reads_a_in_place;
    int64_t height, width; /* of a block of C */
    char *room_for_a, *room_for_b;
};

/* `block` has the columns from `left` on, and the slab at `from`. */
static void multiply_down(const struct blocking *b, struct block_product block, char uplo,
                          int64_t left, int64_t from)
{
    const struct micro_kernels *micro = b->A.micro;
    const int64_t first = uplo == 'L' ? left : 0;
    const int64_t end = uplo == 'U' ? min64(b->A.count, left + block.cols) : b->A.count;
    char *C = block.C;
    for (int64_t top = first; top < end; top += block.rows) {
        block.rows = min64(b->height, end - top);
        if (b->reads_a_in_place && block.rows >= micro->rows) {
            block.rows = round_down(block.rows, micro->rows);
            block.A = in_place(&b->A, top, from);
        } else {
            block.A = packed_block(&b->A, top, block.rows, from, b->room_for_a);
        }
        block.C = C + top * micro->size;
        block.least_offset = uplo == 'L' ? left - top : -block.cols;
        block.most_offset = uplo == 'U' ? left - top : block.rows;
        micro->multiply(&block);
    }
}

sluice_status blocked_gemm(const struct micro_kernels *micro, sluice_task *task,
                           const struct tile_op *op, char uplo, const sluice_tile tiles[])
{
    const sluice_tile *C = &tiles[2];
    struct blocking b = {.A = operand_of(micro, &tiles[0], !is_transposed(op->trans_a)),
                         .B = operand_of(micro, &tiles[1], is_transposed(op->trans_b))};
    const int64_t slab = b.A.slab;
    b.reads_a_in_place = b.A.is_by_rows && C->cols <= MOST_COLS_IN_PLACE;
    b.height = even_part(C->rows, micro->bytes_of_a_block / slab / micro->size, micro->rows);
    b.width = even_part(C->cols, MOST_COLS_A_BLOCK, micro->rows);
    /* Columns of B stream as well from where they are. */
    const bool packs_b = b.B.is_by_rows;
    if (!b.reads_a_in_place)
        share_packed(task, &b.A);
    if (packs_b)
        share_packed(task, &b.B);

    void *allocation = NULL;
    const int64_t a_bytes = b.A.packed ? 0 : packed_bytes(micro, b.height, slab);
    const int64_t b_bytes = b.B.packed || !packs_b ? 0 : packed_bytes(micro, b.width, slab);
    b.room_for_a = new_room(a_bytes + b_bytes, &allocation);
    if (!allocation)
        return fail_memory("the packed blocks of a product");
    b.room_for_b = b.room_for_a + a_bytes;

    for (int64_t left = 0; left < C->cols; left += b.width) {
        for (int64_t from = 0; from < b.A.depth; from += slab) {
            const int64_t cols = min64(b.width, C->cols - left);
            const struct block_product block = {
                .B = packs_b ? packed_block(&b.B, left, cols, from, b.room_for_b)
                             : in_place(&b.B, left, from),
                .C = tile_part(*C, 0, left, C->rows, cols).data,
                .cols = cols,
                .depth = min64(slab, b.A.depth - from),
                .ld = C->ld,
                .alpha = creal(op->alpha),
                .beta = from ? 1 : creal(op->beta)};
            multiply_down(&b, block, uplo, left, from);
        }
    }
    free(allocation);
    return SLUICE_OK;
}

/* All eight cases are X U, where X is B or its transpose, with the columns of both in some order.
 */
sluice_status blocked_triangle(const struct micro_kernels *micro, const struct tile_op *op,
                               bool solves, const sluice_tile tiles[])
{
    const sluice_tile *T = &tiles[0];
    const struct operand B = operand_of(micro, &tiles[1], op->side == 'R');
    const int64_t order = B.depth;
    const int64_t height =
        even_part(B.count, micro->bytes_of_a_block / order / micro->size, micro->rows);
    void *allocation = NULL;
    char *room = new_room(packed_bytes(micro, height, order), &allocation);
    if (!room)
        return fail_memory("the packed blocks of a triangular solve");

    const bool is_as_stored = B.is_by_rows != is_transposed(op->trans_a);
    struct block_triangle block = {.X = packed_at(micro, room, order),
                                   .U = T->data,
                                   .row_step = is_as_stored ? 1 : T->ld,
                                   .col_step = is_as_stored ? T->ld : 1,
                                   .order = order,
                                   .alpha = creal(op->alpha),
                                   .is_unit = op->diag == 'U',
                                   .solves = solves};
    if (is_as_stored != (op->uplo == 'U')) {
        block.U = tile_part(*T, order - 1, order - 1, 1, 1).data;
        block.row_step = -block.row_step;
        block.col_step = -block.col_step;
        block.X.data = room + (order - 1) * micro->lanes * micro->size;
        block.X.depth_step = -micro->lanes;
    }
    for (int64_t top = 0; top < B.count; top += height) {
        const struct lines plain = in_place(&B, top, 0);
        block.rows = min64(height, B.count - top);
        micro->pack(&plain, block.rows, order, room);
        micro->apply_triangle(&block);
        micro->unpack(&plain, block.rows, order, room);
    }
    free(allocation);
    return SLUICE_OK;
}
