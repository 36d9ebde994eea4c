/* The residual of a few real columns, in one pass over A in the order of its file. */
#ifndef SLUICE_CLI_RESIDUAL_STREAM_H
#define SLUICE_CLI_RESIDUAL_STREAM_H

#include "source.h"

/* With more columns, a product of blocks is faster. */
enum { MOST_STREAMED_COLUMNS = 4, MOST_STREAMED_ROWS = 1024 };

/*
 * Take the part of A that has the rows of `residual` and meets `x`, which are `count` tiles, each
 * below the last. Subtract its product with them, and add its rows' absolute sums to `row_sums`.
 */
sluice_status residual_stream(const struct source *a, const sluice_tile *residual,
                              double row_sums[], const sluice_tile x[], int count);

#endif
