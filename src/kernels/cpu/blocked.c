/*
 * Neither who packs an operand nor how many cores share the work changes a bit of the result: the
 * patches and the order of the sums follow from the shape alone.
 */
#include "kernels/cpu/blocked.h"

#include "base/number.h"
#include "base/spinlock.h"
#include "base/status.h"
#include "flow/services.h"
#include "kernels/cpu/element.h"

#include <complex.h>
#include <stdlib.h>

/* A thinner output is mostly padding in a patch. */
enum { LEAST_SIDE = 4, LEAST_COMPLEX_SIDE = 16 };
/* With so few columns in C, packing A costs more than it saves. */
enum { MOST_COLS_IN_PLACE = 16 };
enum { MOST_COLS_A_BLOCK = 768 };
/* Less is done before another core could have started. */
enum { LEAST_PRODUCTS_A_BAND = 400000 };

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
    return table[unit][!type_is_single(type)];
}

const struct micro_kernels *micro_kernels_for(const struct tile_op *op, const sluice_tile *output)
{
    const bool is_complex = type_is_complex(output->type);
    const int64_t least = is_complex ? LEAST_COMPLEX_SIDE : LEAST_SIDE;
    if (op->alpha == 0 || cimag(op->alpha) != 0 || cimag(op->beta) != 0 ||
        min64(output->rows, output->cols) < least)
        return NULL;
    return micro_kernels_of(is_complex ? vector_unit_for_complex() : vector_unit_chosen(),
                            output->type);
}

/* A tile, as real lines: its rows or its columns. It is packed a slab of depth at a time. */
struct operand {
    const struct micro_kernels *micro;
    const sluice_tile *tile;
    bool is_by_rows, is_left, conjugates;
    int64_t reals; /* of an element */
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
                                 bool is_left, char trans)
{
    const bool is_by_rows = is_left != is_transposed(trans);
    const int64_t reals = type_is_complex(tile->type) ? 2 : 1;
    const int64_t depth = reals * (is_by_rows ? tile->cols : tile->rows);
    return (struct operand){.micro = micro,
                            .tile = tile,
                            .is_by_rows = is_by_rows,
                            .is_left = is_left,
                            .conjugates = trans == 'C',
                            .reals = reals,
                            .count = (is_left ? reals : 1) * (is_by_rows ? tile->rows : tile->cols),
                            .depth = depth,
                            .slab = even_part(depth, micro->depth, micro->lanes)};
}

/* Of a complex tile, only the columns are real lines as they lie. */
static struct lines in_place(const struct operand *x, int64_t line, int64_t from)
{
    const int64_t line_step = x->is_by_rows ? 1 : x->reals * x->tile->ld;
    const int64_t depth_step = x->is_by_rows ? x->tile->ld : 1;
    return (struct lines){(char *)x->tile->data +
                              (line * line_step + from * depth_step) * x->micro->size,
                          line_step * x->micro->lanes, line_step, depth_step};
}

/* Some lines of the slab that starts at `from`. */
static void pack_lines(const struct operand *x, int64_t line, int64_t count, int64_t from, void *to)
{
    const int64_t depth = min64(x->slab, x->depth - from);
    if (x->reals == 1) {
        const struct lines plain = in_place(x, line, from);
        x->micro->pack(&plain, count, depth, to);
        return;
    }
    struct complex_lines plain = {.line_step = x->is_by_rows ? 2 : 2 * x->tile->ld,
                                  .depth_step = x->is_by_rows ? 2 * x->tile->ld : 2,
                                  .is_left = x->is_left,
                                  .conjugates = x->conjugates};
    const int64_t offset =
        (x->is_left ? line / 2 : line) * plain.line_step + from / 2 * plain.depth_step;
    plain.data = (char *)x->tile->data + offset * x->micro->size;
    x->micro->pack_complex(&plain, count, depth, to);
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
    for (int64_t from = 0; from < x->depth; from += x->slab)
        pack_lines(x, 0, x->count, from, (char *)packed + packed_bytes(x->micro, x->count, from));
}

/* A real tile has the same packed form on both sides of a product. */
static void share_packed(sluice_task *task, struct operand *x)
{
    const int kind = x->is_by_rows + (x->reals == 2 ? 2 * x->is_left + 4 * x->conjugates : 0);
    const struct derivation packing = {x->tile, kind, packed_bytes(x->micro, x->count, x->depth),
                                       pack_whole, x};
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
    pack_lines(x, line, count, from, room);
    return packed_at(micro, room, depth);
}

/* Not aligned_alloc(), after which glibc's heap grows and shrinks by whole pages at every call. */
static char *new_room(int64_t bytes, void **allocation)
{
    *allocation = malloc((size_t)bytes + CACHE_LINE);
    return *allocation ? (char *)*allocation + -(uintptr_t)*allocation % CACHE_LINE : NULL;
}

/* Both kinds of operation go in bands of lines, which idle cores may take. */
struct bands {
    sluice_task *task; /* NULL if no core would help */
    int64_t height;
};

/* As high as the cache allows; but lower where few tasks are left, so that all cores have work. */
static struct bands bands_for(const struct micro_kernels *micro, sluice_task *task, int64_t lines,
                              int64_t width, int64_t depth)
{
    const int64_t most = micro->bytes_of_a_block / depth / micro->size;
    const int64_t least = max64(2 * micro->rows, LEAST_PRODUCTS_A_BAND / width / depth);
    const int cores = lines >= 2 * least ? task_cores_at_hand(task) : 1;
    if (cores == 1)
        return (struct bands){NULL, even_part(lines, most, micro->rows)};
    return (struct bands){
        task, even_part(lines, min64(most, max64(least, lines / cores / 2)), micro->rows)};
}

static sluice_status run_bands(struct bands bands, int64_t lines, sluice_slice *run, void *context)
{
    const int64_t count = divide_up(lines, bands.height);
    if (bands.task)
        return sluice_task_slices(bands.task, count, run, context);
    sluice_status status = SLUICE_OK;
    for (int64_t index = 0; !status && index < count; index++)
        status = run(context, index);
    return status;
}

/* What one slab of depth adds to some columns of C. */
struct stage {
    struct operand A;
    bool reads_a_in_place;
    char uplo;
    int64_t left, from, first_row, end_row, height;
    struct block_product columns; /* but for A and the rows */
};

static sluice_status multiply_band(void *context, int64_t index)
{
    const struct stage *s = context;
    const struct micro_kernels *micro = s->A.micro;
    const int64_t reals = s->A.reals;
    const int64_t first = s->first_row + index * s->height;
    const int64_t end = min64(first + s->height, s->end_row);
    void *allocation = NULL;
    char *room = new_room(s->A.packed ? 0 : packed_bytes(micro, s->height, s->A.slab), &allocation);
    if (!room)
        return fail_memory("the packed blocks of a product");

    struct block_product block = s->columns;
    for (int64_t top = first; top < end; top += block.rows) {
        block.rows = end - top;
        if (s->reads_a_in_place && block.rows >= micro->rows) {
            block.rows = round_down(block.rows, micro->rows);
            block.A = in_place(&s->A, top, s->from);
        } else {
            block.A = packed_block(&s->A, top, block.rows, s->from, room);
        }
        block.C = (char *)s->columns.C + top * micro->size;
        block.least_offset = s->uplo == 'L' ? reals * s->left - top : -reals * block.cols;
        block.most_offset = s->uplo == 'U' ? reals * (s->left + 1) - 1 - top : block.rows;
        micro->multiply(&block);
    }
    free(allocation);
    return SLUICE_OK;
}

sluice_status blocked_gemm(const struct micro_kernels *micro, sluice_task *task,
                           const struct tile_op *op, char uplo, const sluice_tile tiles[])
{
    const sluice_tile *C = &tiles[2];
    struct operand B = operand_of(micro, &tiles[1], false, op->trans_b);
    struct stage s = {.A = operand_of(micro, &tiles[0], true, op->trans_a), .uplo = uplo};
    s.reads_a_in_place = s.A.is_by_rows && B.reals == 1 && C->cols <= MOST_COLS_IN_PLACE;
    const int64_t width = even_part(C->cols, MOST_COLS_A_BLOCK, micro->rows);
    const struct bands bands = bands_for(micro, task, s.A.count, min64(width, C->cols), B.slab);
    s.height = bands.height;
    /* Columns of B stream as well from where they are. */
    const bool packs_b = B.is_by_rows;
    if (!s.reads_a_in_place)
        share_packed(task, &s.A);
    if (packs_b)
        share_packed(task, &B);

    void *allocation = NULL;
    char *room =
        new_room(B.packed || !packs_b ? 0 : packed_bytes(micro, width, B.slab), &allocation);
    sluice_status status = room ? SLUICE_OK : fail_memory("the packed blocks of a product");
    for (s.left = 0; s.left < C->cols; s.left += width) {
        const int64_t cols = min64(width, C->cols - s.left);
        s.first_row = uplo == 'L' ? B.reals * s.left : 0;
        s.end_row = B.reals * (uplo == 'U' ? min64(C->rows, s.left + cols) : C->rows);
        for (s.from = 0; !status && s.from < B.depth; s.from += B.slab) {
            s.columns =
                (struct block_product){.B = packs_b ? packed_block(&B, s.left, cols, s.from, room)
                                                    : in_place(&B, s.left, s.from),
                                       .C = tile_part(*C, 0, s.left, C->rows, cols).data,
                                       .cols = cols,
                                       .depth = min64(B.slab, B.depth - s.from),
                                       .ld = B.reals * C->ld,
                                       .is_complex = B.reals == 2,
                                       .alpha = creal(op->alpha),
                                       .beta = s.from ? 1 : creal(op->beta)};
            status = run_bands(bands, s.end_row - s.first_row, multiply_band, &s);
        }
    }
    free(allocation);
    return status;
}

struct triangular {
    struct operand B;
    int64_t height;
    bool is_reversed;
    struct block_triangle block; /* but for X and the rows */
};

static sluice_status apply_to_band(void *context, int64_t index)
{
    const struct triangular *t = context;
    const struct micro_kernels *micro = t->B.micro;
    struct block_triangle block = t->block;
    void *allocation = NULL;
    char *room = new_room(packed_bytes(micro, t->height, block.order), &allocation);
    if (!room)
        return fail_memory("the packed blocks of a triangular solve");

    block.X = packed_at(micro, room, block.order);
    if (t->is_reversed) {
        block.X.data = room + (block.order - 1) * micro->lanes * micro->size;
        block.X.depth_step = -micro->lanes;
    }
    block.rows = min64(t->height, t->B.count - index * t->height);
    const struct lines plain = in_place(&t->B, index * t->height, 0);
    micro->pack(&plain, block.rows, block.order, room);
    micro->apply_triangle(&block);
    micro->unpack(&plain, block.rows, block.order, room);
    free(allocation);
    return SLUICE_OK;
}

/* All eight cases are X U, where X is B or its transpose, with the columns in some order. */
sluice_status blocked_triangle(const struct micro_kernels *micro, sluice_task *task,
                               const struct tile_op *op, bool solves, const sluice_tile tiles[])
{
    const sluice_tile *T = &tiles[0];
    const struct operand B = operand_of(micro, &tiles[1], op->side == 'R', 'N');
    const int64_t order = B.depth;
    const struct bands bands = bands_for(micro, task, B.count, divide_up(order, 2), order);
    const bool is_as_stored = B.is_by_rows != is_transposed(op->trans_a);
    struct triangular t = {.B = B,
                           .height = bands.height,
                           .is_reversed = is_as_stored != (op->uplo == 'U'),
                           .block = {.U = T->data,
                                     .row_step = is_as_stored ? 1 : T->ld,
                                     .col_step = is_as_stored ? T->ld : 1,
                                     .order = order,
                                     .alpha = creal(op->alpha),
                                     .is_unit = op->diag == 'U',
                                     .solves = solves}};
    if (t.is_reversed) {
        t.block.U = tile_part(*T, order - 1, order - 1, 1, 1).data;
        t.block.row_step = -t.block.row_step;
        t.block.col_step = -t.block.col_step;
    }
    return run_bands(bands, B.count, apply_to_band, &t);
}
