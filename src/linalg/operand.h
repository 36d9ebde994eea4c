/*
 * Blocks at any offset and in any tiles, as the algorithms see them: after their `op`, and counted
 * in elements from their own corner. A dimension is cut wherever a tile of any operand ends, so a
 * piece lies in one tile of each. Where the operands are aligned, the pieces are the tiles.
 */
#ifndef SLUICE_LINALG_OPERAND_H
#define SLUICE_LINALG_OPERAND_H

#include "kernels/engine.h"
#include "matrix/matrix.h"

#include <sluice/blas.h>

/* The indices from `start` to before `end`. */
struct piece {
    int64_t start, end;
};

/* One dimension of a block, and where it lies in its matrix. */
struct span {
    struct tiling tiling;
    int64_t first, length;
    bool is_reversed; /* counted from its end */
};

struct operand {
    sluice_data *data;
    const struct matrix *matrix;
    struct span rows, cols;
    bool is_transposed, is_conjugated;
};

struct operand operand_of(sluice_block block);
struct operand operand_transposed(struct operand X);
struct operand operand_adjoint(struct operand X);
/* X must not be reversed. */
struct operand operand_within(struct operand X, struct piece rows, struct piece cols);

static inline int64_t length_of(struct piece piece)
{
    return piece.end - piece.start;
}

static inline struct piece all_of(struct span span)
{
    return (struct piece){0, span.length};
}

static inline struct piece common(struct piece a, struct piece b)
{
    return (struct piece){max64(a.start, b.start), min64(a.end, b.end)};
}

/* The indices of the tiles that `piece` meets. */
struct piece span_tiles(const struct span *span, struct piece piece);
static inline int64_t span_tile_count(const struct span *span)
{
    return length_of(span_tiles(span, all_of(*span)));
}

/* The start of `range`, up to the end of the `count`th tile that it meets. */
struct piece span_head(const struct span *span, struct piece range, int64_t count);
/* Whether a tile, or the span, ends before index `at`. */
bool span_is_cut(const struct span *span, int64_t at);

/* Go through a span in blocks of `count` tiles. */
#define for_each_block(name, span, count)                                                          \
    for (struct piece name = span_head(span, all_of(*(span)), count); length_of(name) > 0;         \
         (name) = span_head(span, (struct piece){(name).end, (span)->length}, count))

/* The spans that share one dimension; NULL after the last. */
struct cuts {
    const struct span *spans[4];
};

struct piece first_piece(const struct cuts *cuts, struct piece range);

#define for_each_piece(name, cuts, range)                                                          \
    for (struct piece name = first_piece(cuts, range); length_of(name) > 0;                        \
         (name) = first_piece(cuts, (struct piece){(name).end, (range).end}))

/* The part of an operand that lies in tile (i, j). */
struct patch {
    sluice_data *data;
    int64_t i, j;
    struct region region;
    bool is_transposed, is_conjugated;
    sluice_arg_kind access;
};

struct patch patch_to_read(const struct operand *X, struct piece rows, struct piece cols);
/*
 * With `is_dead`, the `part` of X is about to be overwritten, piece by piece and in ascending
 * order. A tile that lies wholly in it is then not loaded.
 */
struct patch patch_to_write(const struct operand *X, struct piece rows, struct piece cols,
                            sluice_part part, bool is_dead);

static inline sluice_arg patch_arg(struct patch patch)
{
    return sluice_make_arg(patch.access, patch.data, NULL, patch.i, patch.j);
}

/* What the engine must do to the stored elements. */
static inline char patch_trans(struct patch patch)
{
    return "NTRC"[patch.is_transposed + 2 * patch.is_conjugated];
}

static inline sluice_part part_transposed(sluice_part part)
{
    return part ? SLUICE_LOWER + SLUICE_UPPER - part : part;
}

static inline char part_letter(sluice_part part)
{
    return "\0LU"[part];
}

static inline bool part_meets(sluice_part part, struct piece rows, struct piece cols)
{
    return !part || (part == SLUICE_LOWER ? rows.end > cols.start : cols.end > rows.start);
}

static inline bool part_holds(sluice_part part, struct piece rows, struct piece cols)
{
    return !part ||
           (part == SLUICE_LOWER ? rows.start >= cols.end - 1 : cols.start >= rows.end - 1);
}

/* The tiles of the stored matrix that these rows and columns meet. */
sluice_range operand_tiles(const struct operand *X, struct piece rows, struct piece cols);

typedef void piece_visitor(const void *context, struct piece rows, struct piece cols);

/*
 * Visit those pieces of X that this rank owns, and count the others' tiles. A visit submits at most
 * one task. It runs on this rank, its inputs have been shared, and its output has been retired.
 */
void visit_own_pieces(const struct operand *X, const struct cuts *row_cuts, struct piece rows,
                      const struct cuts *col_cuts, struct piece cols, piece_visitor *visit,
                      const void *context);

#endif
