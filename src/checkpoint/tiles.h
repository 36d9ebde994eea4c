/* A tile's bytes as a checkpoint has them: column after column, and of a triangle only that. */
#ifndef SLUICE_CHECKPOINT_TILES_H
#define SLUICE_CHECKPOINT_TILES_H

#include "checkpoint/cut.h"

int64_t stored_bytes(const struct kept *kept, int64_t i, int64_t j);

/* Their checksum, after bytes whose checksum is `sum`. */
int64_t stored_sum(int64_t sum, const sluice_tile *tile, sluice_part part);

/* Both return -1 and set errno on failure. A file that ends too soon shows in the checksum. */
int stored_write(int fd, const sluice_tile *tile, sluice_part part, int64_t offset);
int stored_read(int fd, const sluice_tile *tile, sluice_part part, int64_t offset);

/* A checksum of the matrix's present values, for these tiles. Collective, and it waits. */
sluice_status kept_sum(const struct kept *kept, int64_t *sum);

#endif
