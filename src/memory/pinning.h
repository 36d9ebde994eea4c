/*
 * The start of the host's arena may be pinned, so that its tiles reach a GPU without staging.
 * It is pinned in equal chunks, which lets any thread tell where a copy has to be cut.
 */
#ifndef SLUICE_MEMORY_PINNING_H
#define SLUICE_MEMORY_PINNING_H

#include "memory/memory.h"

/* Have the first `bytes` pinned, or as many as the budget and the driver allow. It needs a GPU. */
void pinning_extend(struct memory *memory, int64_t bytes);
void pinning_end(struct memory *memory);

/* Whether all of a copy in the host is pinned, by the caller or by us. */
bool pinning_covers(const struct memory *memory, const struct copy *copy);

/* Queue a copy between a GPU and the arena, in pieces that each lie within a chunk. */
sluice_status pinning_issue(const struct memory *memory, struct device *device, int lane,
                            struct device_copy copy);

#endif
