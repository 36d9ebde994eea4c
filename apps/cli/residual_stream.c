#include "residual_stream.h"

#include "element.h"

#include <stdlib.h>

struct stream {
    const struct source *a;
    const sluice_tile *residual;
    double *row_sums;
    sluice_tile x;    /* some rows of X, as doubles */
    sluice_tile band; /* its columns are lines of the file */
};

static double dot(const double a[], const double x[], int64_t count)
{
    double sums[LANES] = {0}, sum = 0;
    int64_t k = 0;
    for (; k + LANES <= count; k += LANES)
#pragma GCC unroll 8
        for (int lane = 0; lane < LANES; lane++)
            sums[lane] += a[k + lane] * x[k + lane];
    for (; k < count; k++)
        sum += a[k] * x[k];
    for (int lane = 0; lane < LANES; lane++)
        sum += sums[lane];
    return sum;
}

static double absolute_sum(const double a[], int64_t count)
{
    double sums[LANES] = {0}, sum = 0;
    int64_t k = 0;
    for (; k + LANES <= count; k += LANES)
#pragma GCC unroll 8
        for (int lane = 0; lane < LANES; lane++)
            sums[lane] += fabs(a[k + lane]);
    for (; k < count; k++)
        sum += fabs(a[k]);
    for (int lane = 0; lane < LANES; lane++)
        sum += sums[lane];
    return sum;
}

static void add_multiple(double *restrict sums, const double *restrict a, double x, int64_t count)
{
    int64_t k = 0;
    for (; k + LANES <= count; k += LANES)
#pragma GCC unroll 8
        for (int lane = 0; lane < LANES; lane++)
            sums[k + lane] += a[k + lane] * x;
    for (; k < count; k++)
        sums[k] += a[k] * x;
}

static void add_absolute(double *restrict sums, const double *restrict a, int64_t count)
{
    int64_t k = 0;
    for (; k + LANES <= count; k += LANES)
#pragma GCC unroll 8
        for (int lane = 0; lane < LANES; lane++)
            sums[k + lane] += fabs(a[k + lane]);
    for (; k < count; k++)
        sums[k] += fabs(a[k]);
}

static void take_rows(const struct stream *stream)
{
    const sluice_tile *band = &stream->band;
    for (int64_t line = 0; line < band->cols; line++) {
        const double *a = element_address(band, 0, line);
        const int64_t row = band->first_col + line - stream->residual->first_row;
        stream->row_sums[row] += absolute_sum(a, band->rows);
        for (int64_t col = 0; col < stream->x.cols; col++)
            *(double *)element_address(stream->residual, row, col) -=
                dot(a, element_address(&stream->x, 0, col), band->rows);
    }
}

/* A band is summed by itself, so that a long row's small terms are not lost beside B. */
static void take_columns(const struct stream *stream)
{
    const sluice_tile *band = &stream->band;
    const int64_t first = band->first_col - stream->x.first_row;
    for (int64_t line = 0; line < band->cols; line++)
        add_absolute(stream->row_sums, element_address(band, 0, line), band->rows);
    for (int64_t col = 0; col < stream->x.cols; col++) {
        const double *x = element_address(&stream->x, first, col);
        double sums[MOST_STREAMED_ROWS] = {0};
        for (int64_t line = 0; line < band->cols; line++)
            add_multiple(sums, element_address(band, 0, line), x[line], band->rows);
        add_multiple(element_address(stream->residual, 0, col), sums, -1, band->rows);
    }
}

/* Take the part of A that meets `stream->x`. */
static sluice_status take_bands(struct stream *stream)
{
    const struct source *a = stream->a;
    const sluice_tile *along = a->is_by_rows ? &stream->x : stream->residual;
    const sluice_tile *across = a->is_by_rows ? stream->residual : &stream->x;
    sluice_tile *band = &stream->band;
    band->first_row = along->first_row;
    band->rows = band->ld = along->rows;

    for (int64_t line = 0; line < across->rows; line += band->cols) {
        band->first_col = across->first_row + line;
        band->cols = smaller(BAND_ELEMENTS / band->rows, across->rows - line);
        const sluice_status status =
            (a->is_by_rows ? a->read_transposed : a->read)(a->context, band);
        if (status)
            return status;
        (a->is_by_rows ? take_rows : take_columns)(stream);
    }
    return SLUICE_OK;
}

/* Copy the rows of `tile` that `to` has. */
static void widen(const sluice_tile *tile, const sluice_tile *to)
{
    const int64_t end = smaller(tile->first_row + tile->rows, to->first_row + to->rows);
    for (int64_t col = 0; col < tile->cols; col++)
        for (int64_t row = greater(tile->first_row, to->first_row); row < end; row++)
            element_set(to, row - to->first_row, col,
                        element_get(tile, row - tile->first_row, col));
}

sluice_status residual_stream(const struct source *a, const sluice_tile *residual,
                              double row_sums[], const sluice_tile x[], int count)
{
    struct stream stream = {.a = a, .residual = residual};
    stream.row_sums = row_sums;
    sluice_status status = band_allocate(SLUICE_F64, &stream.band);
    if (!status)
        status = band_allocate(SLUICE_F64, &stream.x);
    stream.x.cols = residual->cols;
    stream.x.ld = BAND_ELEMENTS / MOST_STREAMED_COLUMNS;

    const int64_t end = x[count - 1].first_row + x[count - 1].rows;
    for (int64_t first = x[0].first_row; !status && first < end; first += stream.x.ld) {
        stream.x.first_row = first;
        stream.x.rows = smaller(stream.x.ld, end - first);
        for (int k = 0; k < count; k++)
            widen(&x[k], &stream.x);
        status = take_bands(&stream);
    }
    free(stream.band.data);
    free(stream.x.data);
    return status;
}
