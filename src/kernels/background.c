#include "kernels/background.h"

#include "base/number.h"

#include <pthread.h>

/* A slice of a triangular solve or product spans the triangle, so it is narrower. */
enum { STRIP = 96, SLICE_MULTIPLE = 8 };

struct slicing;
/* Compute `part` of the output, which starts at `row` and `col`. */
typedef sluice_status part_fn(const struct slicing *s, sluice_tile part, int64_t row, int64_t col);

struct slicing {
    sluice_task *task;
    const struct tile_op *op;
    const sluice_tile *tiles;
    part_fn *compute;
    engine_fn *operation;
    sluice_tile output;
    int64_t height, width;
};

static sluice_tile lines_of(sluice_tile tile, bool are_columns, int64_t first, int64_t count)
{
    return are_columns ? tile_part(tile, 0, first, tile.rows, count)
                       : tile_part(tile, first, 0, count, tile.cols);
}

static sluice_status product_part(const struct slicing *s, sluice_tile part, int64_t row,
                                  int64_t col)
{
    const sluice_tile A = lines_of(s->tiles[0], is_transposed(s->op->trans_a), row, part.rows);
    const sluice_tile B = lines_of(s->tiles[1], !is_transposed(s->op->trans_b), col, part.cols);
    return cpu_engine.gemm(s->task, s->op, (sluice_tile[]){A, B, part});
}

static sluice_status rank_update_part(const struct slicing *s, sluice_tile part, int64_t row,
                                      int64_t col)
{
    const bool is_inner = is_transposed(s->op->trans_a);
    const sluice_tile A = lines_of(s->tiles[0], is_inner, row, part.rows);
    if (row == col)
        return s->operation(s->task, s->op, (sluice_tile[]){A, part});
    if ((row < col) != (s->op->uplo == 'U'))
        return SLUICE_OK;
    struct tile_op product = {.alpha = s->op->alpha, .beta = s->op->beta};
    *(is_inner ? &product.trans_a : &product.trans_b) = s->operation == cpu_engine.herk ? 'C' : 'T';
    const sluice_tile B = lines_of(s->tiles[0], is_inner, col, part.cols);
    return cpu_engine.gemm(s->task, &product, (sluice_tile[]){A, B, part});
}

static sluice_status triangular_part(const struct slicing *s, sluice_tile part, int64_t row,
                                     int64_t col)
{
    (void)row, (void)col;
    return s->operation(s->task, s->op, (sluice_tile[]){s->tiles[0], part});
}

static sluice_status run_slice(void *context, int64_t index)
{
    const struct slicing *s = context;
    const int64_t down = divide_up(s->output.rows, s->height);
    const int64_t row = index % down * s->height;
    const int64_t col = index / down * s->width;
    return s->compute(s,
                      tile_part(s->output, row, col, min64(s->height, s->output.rows - row),
                                min64(s->width, s->output.cols - col)),
                      row, col);
}

static int64_t even_cut(int64_t length, int64_t most)
{
    return round_up(divide_up(length, divide_up(length, most)), SLICE_MULTIPLE);
}

static sluice_status run_sliced(struct slicing s)
{
    if (!s.output.rows || !s.output.cols)
        return SLUICE_OK;
    s.height = even_cut(s.output.rows, s.height);
    s.width = even_cut(s.output.cols, s.width);
    return sluice_task_slices(
        s.task, divide_up(s.output.rows, s.height) * divide_up(s.output.cols, s.width), run_slice,
        &s);
}

#define IN_SQUARES(name, compute, output)                                                          \
    static sluice_status name(sluice_task *task, const struct tile_op *op,                         \
                              const sluice_tile tiles[])                                           \
    {                                                                                              \
        return run_sliced((struct slicing){task, op, tiles, compute, cpu_engine.name,              \
                                           tiles[output], BACKGROUND_SLICE, BACKGROUND_SLICE});    \
    }

#define IN_STRIPS(name)                                                                            \
    static sluice_status name(sluice_task *task, const struct tile_op *op,                         \
                              const sluice_tile tiles[])                                           \
    {                                                                                              \
        return run_sliced((struct slicing){task, op, tiles, triangular_part, cpu_engine.name,      \
                                           tiles[1], op->side == 'R' ? STRIP : tiles[1].rows,      \
                                           op->side == 'R' ? tiles[1].cols : STRIP});              \
    }

IN_SQUARES(gemm, product_part, 2)
IN_SQUARES(herk, rank_update_part, 1)
IN_SQUARES(syrk, rank_update_part, 1)
IN_STRIPS(trsm)
IN_STRIPS(trmm)

static struct engine engine;

static void derive_engine(void)
{
    engine = cpu_engine;
    engine.gemm = gemm;
    engine.herk = herk;
    engine.syrk = syrk;
    engine.trsm = trsm;
    engine.trmm = trmm;
}

const struct engine *background_engine(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, derive_engine);
    return &engine;
}
