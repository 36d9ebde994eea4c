/* The records in a checkpoint's files, as docs/checkpoints.md lists them. */
#ifndef SLUICE_CHECKPOINT_FORMAT_H
#define SLUICE_CHECKPOINT_FORMAT_H

#include "base/number.h"

#include <sluice/status.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "records are written as they lie");

enum { FORMAT_VERSION = 1, INPUT_CAPACITY = 256, KERNELS_CAPACITY = 32 };

#define MOST_STATE_BYTES GIB
#define MOST_MANIFEST_BYTES (2 * GIB)

struct header {
    char magic[8];
    int64_t version;
    int64_t number; /* of the save, in the names of its tile files */
    int64_t ranks, matrices, state_bytes;
    int64_t method, variant; /* of a factorization */
    int64_t input_sum;
    char kernels[KERNELS_CAPACITY];
    char input[INPUT_CAPACITY];
};

struct matrix_record {
    int64_t type, part, rows, cols, tile_rows, tile_cols;
};

/* A rank's file holds its tiles, and then an index with a tile_record for each. */
struct file_record {
    int64_t tiles, index_at, index_sum;
};

struct tile_record {
    int64_t matrix, i, j, writes, offset, sum;
};

/* One block of memory, which starts with the header and ends with a checksum. */
struct manifest {
    struct header *header;
    struct matrix_record *matrices;
    struct file_record *files;
    void *state;
    int64_t bytes;
};

/* The CRC-32 of these bytes, after those whose CRC-32 is `sum`. */
int64_t checksum(int64_t sum, const void *bytes, int64_t count);

/* Zeros, but for a copy of the header. Free `out->header`. */
sluice_status manifest_create(const struct header *header, struct manifest *out);
void manifest_seal(const struct manifest *manifest);

/* Point into a file's bytes. The message of SLUICE_EINPUT goes on from "the checkpoint". */
sluice_status manifest_parse(void *bytes, int64_t count, struct manifest *out);

#endif
