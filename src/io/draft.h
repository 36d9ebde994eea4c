/* Values on their way from a text file into a scratch file of doubles, in bounded memory. */
#ifndef SLUICE_IO_DRAFT_H
#define SLUICE_IO_DRAFT_H

#include "io/array.h"

struct draft;

/*
 * Start `array`, whose name and element are set, in a new scratch file in `folder`. The file is the
 * array's to close, and the draft is the caller's to destroy, whatever this returns.
 */
sluice_status draft_create(struct array *array, const char *folder, struct draft **out);
void draft_destroy(struct draft *draft);

/* Set `count` elements from `index` on, to their `parts`. A draft takes either puts or adds. */
sluice_status draft_put(struct draft *draft, int64_t index, const double parts[], int64_t count);

/* Add to element `index`, which starts as zero. Indices come in any order. */
sluice_status draft_add(struct draft *draft, int64_t index, struct value value);

/* Write what is pending, and give the file the size of the array's shape. */
sluice_status draft_finish(struct draft *draft);

/* SLUICE_EIO, for the scratch copy of the input called `name`. */
sluice_status fail_scratch(const char *name, const char *folder);

#endif
