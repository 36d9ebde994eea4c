#include "io/array.h"

#include "base/number.h"
#include "base/status.h"
#include "io/bytes.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/*
 * A line is what the file stores in one piece: a row or a column. A block of lines is read into a
 * buffer that stays in the cache. Padding keeps the lines of a block out of each other's cache set.
 */
enum { BLOCK_BYTES = 256 * 1024, LONGEST_RUN_BYTES = 8 * 1024, PADDING_BYTES = 64 };
enum { SMALLEST_GAP_BYTES = 4096 };

struct span {
    int64_t first, end;
};

/* The elements with least <= row - column <= most. */
struct band {
    int64_t least, most;
};

struct reading {
    const struct array *array;
    const sluice_tile *tile;
    struct band band;
    bool row_major;
    int64_t size; /* of the tile's elements */
    char *raw;    /* elements as the file has them, on their way to `block` */
    char *block;
};

static const int64_t largest_bytes = INT64_C(1) << 48;

sluice_status array_check_shape(const struct array *array)
{
    const double bytes = (double)array->rows * (double)array->cols * array->element.size;
    if (bytes > (double)largest_bytes ||
        (bytes == 0 && max64(array->rows, array->cols) > INT32_MAX))
        return sluice_fail(SLUICE_EINPUT,
                           "%s: a dense matrix of %" PRId64 " x %" PRId64
                           " is too large to hold; the limit is %s",
                           array->name, array->rows, array->cols,
                           bytes == 0 ? "2^31 - 1 for a side of an empty one" : "256 TiB");
    return SLUICE_OK;
}

static struct band band_of(sluice_part part)
{
    return (struct band){part == SLUICE_LOWER ? 0 : -largest_bytes,
                         part == SLUICE_UPPER ? 0 : largest_bytes};
}

static struct span rows_of(const sluice_tile *tile)
{
    return (struct span){tile->first_row, tile->first_row + tile->rows};
}

static struct span cols_of(const sluice_tile *tile)
{
    return (struct span){tile->first_col, tile->first_col + tile->cols};
}

static struct span lines_of(const struct reading *reading)
{
    return reading->row_major ? rows_of(reading->tile) : cols_of(reading->tile);
}

/* The part of each line that is in the tile. */
static struct span run_of(const struct reading *reading)
{
    return reading->row_major ? cols_of(reading->tile) : rows_of(reading->tile);
}

static int64_t line_length(const struct reading *reading)
{
    return reading->row_major ? reading->array->cols : reading->array->rows;
}

/* Those of `rows` that are inside the band in column `col`; it may end before it starts. */
static struct span clip(struct span rows, int64_t col, struct band band)
{
    return (struct span){max64(rows.first, col + band.least), min64(rows.end, col + band.most + 1)};
}

static char *address_in(const sluice_tile *tile, int64_t row, int64_t col)
{
    const int64_t index = row - tile->first_row + (col - tile->first_col) * tile->ld;
    return (char *)tile->data + index * (int64_t)sluice_type_size(tile->type);
}

/* The tile's columns follow one another both in memory and in a column-major array. */
static bool is_one_piece(const struct array *array, const sluice_tile *tile)
{
    return tile->rows == array->rows && tile->ld == tile->rows;
}

/* Read `count` neighbours in the file, from number `index` on, in the tile's type. */
static sluice_status read_run(const struct reading *reading, int64_t index, int64_t count, void *to)
{
    const struct array *array = reading->array;
    const bool direct = element_is(array->element, reading->tile->type);
    const int64_t bytes = count * array->element.size;
    const int64_t got = read_at(array->fd, direct ? to : reading->raw, bytes,
                                array->offset + index * array->element.size);
    if (got < 0)
        return fail_errno(SLUICE_EINPUT, "cannot read %s", array->name);
    if (got < bytes)
        return sluice_fail(SLUICE_EINPUT, "%s was truncated while it was being read", array->name);
    if (!direct)
        element_convert(array->element, reading->raw, reading->tile->type, to, count);
    return SLUICE_OK;
}

static sluice_status read_straight(const struct reading *reading)
{
    const sluice_tile *tile = reading->tile;
    const struct array *array = reading->array;
    if (is_one_piece(array, tile) && tile->part == SLUICE_FULL && array->symmetry == GENERAL)
        return read_run(reading, tile->first_col * array->rows, tile->rows * tile->cols,
                        tile->data);

    sluice_status status = SLUICE_OK;
    for (int64_t col = tile->first_col; !status && col < cols_of(tile).end; col++) {
        const struct span rows = clip(rows_of(tile), col, reading->band);
        if (rows.first < rows.end)
            status = read_run(reading, rows.first + col * array->rows, rows.end - rows.first,
                              address_in(tile, rows.first, col));
    }
    return status;
}

static inline void gather(char *to, const char *from, int64_t count, int64_t step, size_t size)
{
#pragma GCC unroll 8
    for (int64_t k = 0; k < count; k++)
        memcpy(to + (size_t)k * size, from + k * step, size);
}

/* Copy the block, whose lines are `pitch` bytes apart, to its place in the tile. */
static void place_block(const struct reading *reading, struct span rows, struct span cols,
                        int64_t pitch)
{
    enum { AHEAD = 8 };
    const int64_t row_step = reading->row_major ? pitch : reading->size;
    const int64_t col_step = reading->row_major ? reading->size : pitch;

    for (int64_t col = cols.first; col < cols.end; col++) {
        const struct span inside = clip(rows, col, reading->band);
        const int64_t count = inside.end - inside.first;
        if (count <= 0)
            continue;
        char *to = address_in(reading->tile, inside.first, col);
        const char *from =
            reading->block + (inside.first - rows.first) * row_step + (col - cols.first) * col_step;
        /* The pieces of the columns are too short for the processor's own prefetching. */
        for (int64_t byte = 0; col + AHEAD < cols.end && byte < count * reading->size; byte += 64)
            __builtin_prefetch(to + AHEAD * reading->tile->ld * reading->size + byte, 1);
        /* With a constant size, each copy is one instruction. */
        if (reading->size == 4)
            gather(to, from, count, row_step, 4);
        else if (reading->size == 8)
            gather(to, from, count, row_step, 8);
        else
            gather(to, from, count, row_step, 16);
    }
}

/* Read the part `run` of each of `lines`. */
static sluice_status read_block(const struct reading *reading, struct span lines, struct span run)
{
    const struct span rows = reading->row_major ? lines : run;
    const struct span cols = reading->row_major ? run : lines;
    if (rows.end - 1 - cols.first < reading->band.least ||
        rows.first - (cols.end - 1) > reading->band.most)
        return SLUICE_OK;

    const int64_t whole = line_length(reading);
    const int64_t length = run.end - run.first, count = lines.end - lines.first;
    int64_t pitch = length * reading->size;
    sluice_status status = SLUICE_OK;
    if (length == whole) {
        status = read_run(reading, lines.first * whole, count * whole, reading->block);
    } else {
        pitch += PADDING_BYTES;
        for (int64_t k = 0; !status && k < count; k++)
            status = read_run(reading, (lines.first + k) * whole + run.first, length,
                              reading->block + k * pitch);
    }
    if (!status)
        place_block(reading, rows, cols, pitch);
    return status;
}

static sluice_status read_in_blocks(struct reading *reading)
{
    const struct span lines = lines_of(reading), run = run_of(reading);
    const int64_t size = max64(reading->size, reading->array->element.size);
    const int64_t length = min64(run.end - run.first, LONGEST_RUN_BYTES / size);
    const int64_t pitch = length * size + PADDING_BYTES;
    const int64_t count = min64(lines.end - lines.first, BLOCK_BYTES / pitch);

    reading->block = malloc((size_t)(2 * count * pitch));
    if (!reading->block)
        return fail_memory("a block of a file");
    reading->raw = reading->block + count * pitch;

    sluice_status status = SLUICE_OK;
    for (int64_t line = lines.first; !status && line < lines.end; line += count)
        for (int64_t first = run.first; !status && first < run.end; first += length)
            status = read_block(reading, (struct span){line, min64(line + count, lines.end)},
                                (struct span){first, min64(first + length, run.end)});
    free(reading->block);
    return status;
}

/* The system's own read-ahead does not follow the gaps between a tile's runs. */
static void announce(const struct reading *reading)
{
    const struct array *array = reading->array;
    const struct span lines = lines_of(reading), run = run_of(reading);
    const int64_t size = array->element.size, stride = line_length(reading) * size;
    const int64_t bytes = (run.end - run.first) * size, count = lines.end - lines.first;
    if (count > 1 && stride - bytes >= SMALLEST_GAP_BYTES)
        read_ahead(array->fd, array->offset + lines.first * stride + run.first * size, bytes,
                   stride, count);
}

static sluice_status read_band(const struct array *array, const sluice_tile *tile, struct band band,
                               bool row_major)
{
    struct reading reading = {
        .array = array,
        .tile = tile,
        .band = band,
        .row_major = row_major && array->rows > 1 && array->cols > 1,
        .size = (int64_t)sluice_type_size(tile->type),
    };
    announce(&reading);
    if (!reading.row_major && element_is(array->element, tile->type))
        return read_straight(&reading);
    return read_in_blocks(&reading);
}

/* Negate or conjugate the tile's elements inside the band. */
static void change_signs(const sluice_tile *tile, struct band band, enum symmetry symmetry)
{
    const int parts = element_of(tile->type).kind == 'c' ? 2 : 1;
    const bool single = tile->type == SLUICE_F32 || tile->type == SLUICE_C64;
    const int step = symmetry == HERMITIAN ? 2 : 1;

    for (int64_t col = tile->first_col; col < cols_of(tile).end; col++) {
        const struct span rows = clip(rows_of(tile), col, band);
        void *reals = address_in(tile, tile->first_row, col);
        const int64_t first = (rows.first - tile->first_row) * parts + step - 1;
        /* Subtracting, unlike negating, makes no negative zeros. */
        for (int64_t k = first; k < (rows.end - tile->first_row) * parts; k += step) {
            if (single)
                ((float *)reals)[k] = 0 - ((float *)reals)[k];
            else
                ((double *)reals)[k] = 0 - ((double *)reals)[k];
        }
    }
}

/* The upper triangle is the lower one, read in the other order. */
static sluice_status read_mirrored(const struct array *array, const sluice_tile *tile,
                                   bool transposed)
{
    const struct band wanted = band_of(tile->part);
    const struct band lower = {0, wanted.most}, upper = {wanted.least, -1};

    sluice_status status = read_band(array, tile, lower, array->row_major);
    if (!status && tile->part != SLUICE_LOWER)
        status = read_band(array, tile, upper, !array->row_major);
    if (!status && array->symmetry != SYMMETRIC)
        change_signs(tile, transposed ? (struct band){1, wanted.most} : upper, array->symmetry);
    return status;
}

static sluice_status check_tile(const struct array *array, const sluice_tile *tile)
{
    const char kind = element_of(tile->type).kind;
    if (!kind)
        return sluice_fail(SLUICE_EINVAL, "%s can be read only into a real or complex matrix",
                           array->name);
    if (array->element.kind == 'c' && kind != 'c')
        return sluice_fail(SLUICE_EINVAL, "%s holds complex numbers, but the matrix is real",
                           array->name);
    if (min64(min64(tile->first_row, tile->first_col), min64(tile->rows, tile->cols)) < 0 ||
        tile->rows > array->rows - tile->first_row || tile->cols > array->cols - tile->first_col)
        return sluice_fail(SLUICE_EINVAL,
                           "%s is %" PRId64 " x %" PRId64 ", so it has no block of %" PRId64
                           " x %" PRId64 " at (%" PRId64 ", %" PRId64 ")",
                           array->name, array->rows, array->cols, tile->rows, tile->cols,
                           tile->first_row, tile->first_col);
    if (tile->rows && tile->cols && (!tile->data || tile->ld < tile->rows))
        return sluice_fail(SLUICE_EINVAL, "the tile for %s has no data, or ld is below its rows",
                           array->name);
    return SLUICE_OK;
}

static sluice_status read_tile(const struct array *array, const sluice_tile *tile, bool transposed)
{
    const sluice_status status = check_tile(array, tile);
    if (status || !tile->rows || !tile->cols)
        return status;
    if (array->symmetry != GENERAL)
        return read_mirrored(array, tile, transposed);
    return read_band(array, tile, band_of(tile->part), array->row_major != transposed);
}

sluice_status array_read(const struct array *array, const sluice_tile *tile)
{
    return read_tile(array, tile, false);
}

sluice_status array_read_transposed(const struct array *array, const sluice_tile *tile)
{
    struct array turned = *array;
    turned.rows = array->cols;
    turned.cols = array->rows;
    return read_tile(&turned, tile, true);
}

static sluice_status write_run(const struct array *array, int64_t index, int64_t count,
                               const void *from)
{
    const int64_t size = array->element.size;
    if (write_at(array->fd, from, count * size, array->offset + index * size))
        return fail_errno(SLUICE_EIO, "cannot write %s", array->name);
    return SLUICE_OK;
}

sluice_status array_write(const struct array *array, const sluice_tile *tile, sluice_part part)
{
    if (is_one_piece(array, tile) && part == SLUICE_FULL)
        return write_run(array, tile->first_col * array->rows, tile->rows * tile->cols, tile->data);

    sluice_status status = SLUICE_OK;
    for (int64_t col = tile->first_col; !status && col < cols_of(tile).end; col++) {
        const struct span rows = clip(rows_of(tile), col, band_of(part));
        if (rows.first < rows.end)
            status = write_run(array, rows.first + col * array->rows, rows.end - rows.first,
                               address_in(tile, rows.first, col));
    }
    return status;
}
