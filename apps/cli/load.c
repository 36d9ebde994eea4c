#include "load.h"

#include "element.h"
#include "progress.h"

#include <inttypes.h>
#include <sluice/task.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PLACE "row %" PRId64 ", column %" PRId64

/* What every task here is given. */
struct load {
    const struct source *source;
    atomic_llong *nanoseconds; /* of load_hermitian() */
};

/* One element of the source. */
struct entry {
    int64_t row, col;
    double complex value;
};

struct value_text {
    char text[64];
};

static struct value_text value_text(const struct source *source, double complex value)
{
    const int digits = type_is_single(source->type) ? 7 : 15;
    struct value_text out;
    if (type_is_complex(source->type))
        snprintf(out.text, sizeof out.text, "%.*g%+.*gi", digits, creal(value), digits,
                 cimag(value));
    else
        snprintf(out.text, sizeof out.text, "%.*g", digits, creal(value));
    return out;
}

static struct entry entry_at(const sluice_tile *tile, int64_t row, int64_t col)
{
    return (struct entry){tile->first_row + row, tile->first_col + col,
                          element_get(tile, row, col)};
}

static sluice_status check_finite(const struct source *source, struct entry entry)
{
    if (is_finite(entry.value))
        return SLUICE_OK;
    const bool is_nan = isnan(creal(entry.value)) || isnan(cimag(entry.value));
    return sluice_fail(SLUICE_EINPUT, "%s holds %s: " PLACE " is %s (counting from 1)",
                       source->name, is_nan ? "NaN" : "infinity", entry.row + 1, entry.col + 1,
                       value_text(source, entry.value).text);
}

/* Zero times a number is zero, unless that is NaN or infinite. */
#define DEFINE_ARE_FINITE(name, real)                                                              \
    static bool name(const real values[], int64_t count)                                           \
    {                                                                                              \
        real zeros[2 * LANES] = {0}, zero = 0;                                                     \
        int64_t k = 0;                                                                             \
        for (; k + 2 * LANES <= count; k += 2 * LANES)                                             \
            _Pragma("GCC unroll 16") for (int lane = 0; lane < 2 * LANES; lane++) zeros[lane] +=   \
                0 * values[k + lane];                                                              \
        for (; k < count; k++)                                                                     \
            zero += 0 * values[k];                                                                 \
        for (int lane = 0; lane < 2 * LANES; lane++)                                               \
            zero += zeros[lane];                                                                   \
        return zero == 0;                                                                          \
    }

DEFINE_ARE_FINITE(floats_are_finite, float)
DEFINE_ARE_FINITE(doubles_are_finite, double)

static bool is_finite_below(const sluice_tile *tile, int64_t row, int64_t col)
{
    const void *values = element_address(tile, row, col);
    const int64_t count = (tile->rows - row) * (type_is_complex(tile->type) ? 2 : 1);
    return type_is_single(tile->type) ? floats_are_finite(values, count)
                                      : doubles_are_finite(values, count);
}

static sluice_status read_finite(const struct source *source, const sluice_tile *tile)
{
    sluice_status status = source->read(source->context, tile);
    for (int64_t col = 0; !status && col < tile->cols; col++) {
        int64_t row = tile->part == SLUICE_LOWER ? col : 0;
        if (!is_finite_below(tile, row, col))
            for (; !status && row < tile->rows; row++)
                status = check_finite(source, entry_at(tile, row, col));
    }
    return status;
}

static sluice_status read_tile(sluice_task *task, const sluice_tile tiles[], const void *value)
{
    (void)task;
    const struct load *load = value;
    return read_finite(load->source, &tiles[0]);
}

static sluice_status read_entry(const struct source *source, int64_t row, int64_t col,
                                struct entry *out)
{
    *out = (struct entry){.row = row, .col = col};
    const sluice_tile element = {.data = &out->value,
                                 .rows = 1,
                                 .cols = 1,
                                 .ld = 1,
                                 .first_row = row,
                                 .first_col = col,
                                 .type = SLUICE_C128};
    return read_finite(source, &element);
}

/* Write sqrt |a_ii| for the tile's rows. In a positive definite matrix two of them bound a_ij. */
static sluice_status read_scales(sluice_task *task, const sluice_tile tiles[], const void *value)
{
    (void)task;
    const struct load *load = value;
    double *scales = tiles[0].data;
    sluice_status status = SLUICE_OK;
    for (int64_t row = 0; !status && row < tiles[0].rows; row++) {
        struct entry diagonal;
        const int64_t i = tiles[0].first_row + row;
        status = read_entry(load->source, i, i, &diagonal);
        scales[row] = sqrt(cabs(diagonal.value));
    }
    return status;
}

/* Whether the two are conjugates to within rounding. `scale` is sqrt |a_ii a_jj|. */
static inline bool are_mirrored(const struct source *source, double complex lower,
                                double complex upper, double scale)
{
    const double tolerance = type_is_single(source->type) ? 1e-4 : 1e-8; /* about sqrt(epsilon) */
    const double complex difference = lower - conj(upper);
    const double gap = fabs(creal(difference)) + fabs(cimag(difference));
    /* The second bound is for matrices that are symmetric, but not positive definite. */
    return gap <= tolerance * scale || gap <= tolerance * cabs(lower);
}

static sluice_status fail_asymmetric(const struct source *source, struct entry lower,
                                     struct entry upper)
{
    if (lower.row == lower.col)
        return sluice_fail(STATUS_ASYMMETRIC,
                           "%s is not Hermitian, as Cholesky requires: " PLACE
                           " is %s, but the diagonal must be real (counting from 1)",
                           source->name, lower.row + 1, lower.col + 1,
                           value_text(source, lower.value).text);
    return sluice_fail(STATUS_ASYMMETRIC,
                       "%s is not %s, as Cholesky requires: " PLACE " is %s, but " PLACE
                       " is %s (counting from 1); if that is only noise, save (A + A^H) / 2",
                       source->name, symmetry_name(source->type), lower.row + 1, lower.col + 1,
                       value_text(source, lower.value).text, upper.row + 1, upper.col + 1,
                       value_text(source, upper.value).text);
}

/* The comparison of a lower tile with the upper triangle. */
struct comparison {
    const struct source *source;
    const sluice_tile *tile;
    const double *row_scales, *col_scales;
    /* The first pair that differs, column by column, in whatever order the file is read. */
    bool differs;
    struct entry lower, upper;
};

/* `mirror` is a part of the source's transpose that lies within the tile. */
static void compare_column(struct comparison *comparison, const sluice_tile *mirror, int64_t j)
{
    const sluice_tile *tile = comparison->tile;
    const int64_t top = mirror->first_row - tile->first_row;
    const int64_t col = mirror->first_col + j - tile->first_col;
    int64_t i = greater(mirror->first_col + j - mirror->first_row, 0);
    if (i >= mirror->rows ||
        (comparison->differs && comparison->lower.col <= mirror->first_col + j))
        return;
    if (!type_is_complex(tile->type) &&
        memcmp(element_address(tile, top + i, col), element_address(mirror, i, j),
               (size_t)(mirror->rows - i) * sluice_type_size(tile->type)) == 0)
        return;

    for (; i < mirror->rows; i++) {
        const double complex upper = element_get(mirror, i, j);
        if (are_mirrored(comparison->source, element_get(tile, top + i, col), upper,
                         comparison->row_scales[top + i] * comparison->col_scales[col]))
            continue;
        comparison->differs = true;
        comparison->lower = entry_at(tile, top + i, col);
        comparison->upper = (struct entry){comparison->lower.col, comparison->lower.row, upper};
        return;
    }
}

/* The bands follow the lines of the file. */
static sluice_status compare_bands(struct comparison *comparison, sluice_tile *mirror)
{
    enum { LONGEST_LINE = 1024 };
    const struct source *source = comparison->source;
    const sluice_tile *tile = comparison->tile;
    const int64_t length = smaller(source->is_by_rows ? tile->rows : tile->cols, LONGEST_LINE);
    const int64_t lines = BAND_ELEMENTS / length / LANES * LANES;
    const int64_t height = source->is_by_rows ? length : lines;
    const int64_t width = source->is_by_rows ? lines : length;

    sluice_status status = SLUICE_OK;
    for (int64_t col = 0; !status && col < tile->cols; col += width) {
        const int64_t top = tile->first_row == tile->first_col ? col : 0;
        for (int64_t row = top; !status && row < tile->rows; row += height) {
            mirror->first_row = tile->first_row + row;
            mirror->first_col = tile->first_col + col;
            mirror->rows = mirror->ld = smaller(height, tile->rows - row);
            mirror->cols = smaller(smaller(width, tile->cols - col),
                                   mirror->first_row + mirror->rows - mirror->first_col);
            status = source->read_transposed(source->context, mirror);
            for (int64_t j = 0; !status && j < mirror->cols; j++)
                compare_column(comparison, mirror, j);
        }
    }
    return status;
}

/* The tiles are a lower one, and the scales of its rows and of its columns. */
static sluice_status read_mirrored(const struct source *source, const sluice_tile tiles[])
{
    struct comparison comparison = {.source = source,
                                    .tile = &tiles[0],
                                    .row_scales = tiles[1].data,
                                    .col_scales = tiles[2].data};
    sluice_tile mirror;
    sluice_status status = band_allocate(tiles[0].type, &mirror);
    if (!status)
        status = read_finite(source, &tiles[0]);
    if (!status)
        status = compare_bands(&comparison, &mirror);
    free(mirror.data);
    if (status || !comparison.differs)
        return status;
    status = check_finite(source, comparison.upper);
    return status ? status : fail_asymmetric(source, comparison.lower, comparison.upper);
}

static sluice_status read_hermitian_tile(sluice_task *task, const sluice_tile tiles[],
                                         const void *value)
{
    (void)task;
    const struct load *load = value;
    const double start = clock_seconds();
    const sluice_status status = read_mirrored(load->source, tiles);
    atomic_fetch_add(load->nanoseconds, llround(1e9 * (clock_seconds() - start)));
    return status;
}

static const sluice_kernel load_kernel = {.name = "load", .cpu = read_tile};
static const sluice_kernel scales_kernel = {.name = "load diagonal", .cpu = read_scales};
static const sluice_kernel hermitian_kernel = {.name = "load", .cpu = read_hermitian_tile};

static int64_t elements_in(const sluice_matrix_spec *spec, int64_t i, int64_t j)
{
    return smaller(spec->tile_rows, spec->rows - i * spec->tile_rows) *
           smaller(spec->tile_cols, spec->cols - j * spec->tile_cols);
}

void load_matrix(sluice_flow *flow, const struct source *source, sluice_data *matrix)
{
    const struct load load = {source, NULL};
    const sluice_matrix_spec *spec = sluice_matrix_describe(matrix);
    const sluice_range all = sluice_all(matrix);
    for (int64_t j = 0; j < all.end_j; j++)
        for (int64_t i = spec->part == SLUICE_LOWER ? j : 0; i < all.end_i; i++)
            sluice_submit(flow, &load_kernel, SLUICE_WRITE(matrix, i, j), SLUICE_VALUE(load),
                          SLUICE_COST(elements_in(spec, i, j)));
}

void load_hermitian(sluice_flow *flow, const struct source *source, sluice_data *lower,
                    atomic_llong *nanoseconds)
{
    const struct load load = {source, nanoseconds};
    const sluice_matrix_spec *spec = sluice_matrix_describe(lower);
    const sluice_matrix_spec scales_spec = {.type = SLUICE_F64,
                                            .rows = spec->rows,
                                            .cols = 1,
                                            .tile_rows = spec->tile_rows,
                                            .grid_rows = sluice_flow_ranks(flow),
                                            .grid_cols = 1,
                                            .prefer_cores = true};
    sluice_data *scales = NULL;
    if (sluice_matrix_create(flow, &scales_spec, &scales))
        return; /* it has failed the flow */

    const int64_t tiles = sluice_all(lower).end_i;
    for (int64_t i = 0; i < tiles; i++)
        sluice_submit(flow, &scales_kernel, SLUICE_WRITE(scales, i, 0), SLUICE_VALUE(load));
    for (int64_t j = 0; j < tiles; j++)
        for (int64_t i = j; i < tiles; i++)
            sluice_submit(flow, &hermitian_kernel, SLUICE_WRITE(lower, i, j),
                          SLUICE_READ(scales, i, 0), SLUICE_READ(scales, j, 0), SLUICE_VALUE(load),
                          SLUICE_COST(HERMITIAN_COST * elements_in(spec, i, j)));
    sluice_data_destroy(scales);
}

enum { SAMPLES = 24, NEIGHBOURS = 8 };

/* The first few rows, for a banded matrix, and then rows spread evenly up to the last. */
static int64_t sampled_row(int64_t rows, int64_t sample)
{
    if (rows <= SAMPLES || sample < NEIGHBOURS)
        return sample;
    return NEIGHBOURS - 1 +
           (rows - NEIGHBOURS) * (sample - NEIGHBOURS + 1) / (SAMPLES - NEIGHBOURS);
}

/* Clear `*may_be_definite` if the rows and columns of two diagonal entries rule that out. */
static sluice_status glance_at_pair(const struct source *source, struct entry first,
                                    struct entry second, bool *may_be_definite)
{
    const double scale = sqrt(cabs(first.value)) * sqrt(cabs(second.value));
    struct entry lower;
    struct entry upper;
    sluice_status status = read_entry(source, second.row, first.row, &lower);
    if (!status)
        status = read_entry(source, first.row, second.row, &upper);
    if (status)
        return status;
    if (!are_mirrored(source, lower.value, upper.value, scale))
        return fail_asymmetric(source, lower, upper);
    if (first.row == second.row ? creal(first.value) <= 0 : cabs(lower.value) > scale)
        *may_be_definite = false;
    return SLUICE_OK;
}

sluice_status glance_at(const struct source *source)
{
    struct entry diagonal[SAMPLES];
    bool may_be_definite = true;
    sluice_status status = SLUICE_OK;
    for (int64_t i = 0; !status && i < smaller(source->rows, SAMPLES); i++) {
        const int64_t row = sampled_row(source->rows, i);
        status = read_entry(source, row, row, &diagonal[i]);
        for (int64_t j = 0; !status && j <= i; j++)
            status = glance_at_pair(source, diagonal[j], diagonal[i], &may_be_definite);
    }
    if (status || may_be_definite)
        return status;
    return sluice_fail(SLUICE_ENOTPD, "%s is not positive definite", source->name);
}
