/* Where a matrix's original values come from. They can be read again, so nobody keeps a copy. */
#ifndef SLUICE_CLI_SOURCE_H
#define SLUICE_CLI_SOURCE_H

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
};

/* Collective. Close `out->file` after the last wait. */
sluice_status source_open(sluice_flow *flow, const char *path, struct source *out);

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
