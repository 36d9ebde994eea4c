/* What is known of the uses to come, which decides what a full tier evicts. */
#ifndef SLUICE_MEMORY_FUTURE_H
#define SLUICE_MEMORY_FUTURE_H

#include "memory/memory.h"

/* Announce a use, in program order. Its `datum`, `place` and `writes` are set, and it stays. */
void future_add(struct memory *memory, struct foreseen *use);
/* The use, which is its datum's first, has been granted. */
void future_pass(struct memory *memory, const struct foreseen *use);

/* Enter the copy among its tier's victims, by its next use. The caller's arrays are never there. */
void future_rank(struct copy *copy);
/* Make the datum's copies the first to be evicted, but for the one at `place`. */
void future_demote(struct memory *memory, struct datum *datum, int place);

#endif
