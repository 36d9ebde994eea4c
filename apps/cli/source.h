/* Where a matrix's original values come from. They can be read again, so nobody keeps a copy. */
#ifndef SLUICE_CLI_SOURCE_H
#define SLUICE_CLI_SOURCE_H

#include "session.h"

#include <inttypes.h>
#include <sluice/io.h>

#define SHAPE "%" PRId64 " x %" PRId64

struct source {
    const char *name; /* for messages */
    int64_t rows, cols;
    sluice_type type;
    bool is_vector;
    sluice_fill *read;            /* any block, in any type, on any thread */
    sluice_fill *read_transposed; /* only a file has it */
    bool is_by_rows;              /* and that is the faster of the two */
    void *context;                /* of both */
    sluice_file *file;            /* NULL if the values are computed */
    const char *warning;          /* the file's, or NULL */
};

/* Collective. Close `out->file` after the last wait. */
sluice_status source_open(sluice_flow *flow, const char *path, struct source *out);

/*
 * Make `b` a column if it is one row and must have that many `rows`. Then, if it has them, pass on
 * the warnings of both files.
 */
void sources_pair(struct session *session, const struct source *a, struct source *b, int64_t rows);

/* Advice to end a message with, if `b` lacks the `rows` that it must have; or "". */
const char *source_misfit(const struct source *b, int64_t rows);

/* A vector of ones. */
struct source source_ones(int64_t rows, sluice_type type);

/* Tasks read a source in square blocks this wide, so that many threads need little memory. */
enum { BLOCK = 128 };

/* Room for any block of `type`; free `out->data`. */
sluice_status block_allocate(sluice_type type, sluice_tile *out);

/* Give `block` its place in the matrix, and as many of `rows` and `cols` as it has room for. */
void block_place(sluice_tile *block, int64_t first_row, int64_t first_col, int64_t rows,
                 int64_t cols);

/* A band is a few long lines, which take fewer reads than a square. It stays in the cache. */
enum { BAND_ELEMENTS = 32 * 1024 };

/* Room for any band of `type`; free `out->data`. */
sluice_status band_allocate(sluice_type type, sluice_tile *out);

#endif
