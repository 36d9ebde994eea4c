/*
 * A layout as the pack kernel reads it. The first node repeats the items, and the second, unless
 * the form is a run, is one item. A form that the graph shares is written once.
 */
#ifndef SLUICE_DEVICE_CUDA_ENCODING_H
#define SLUICE_DEVICE_CUDA_ENCODING_H

#include "base/table.h"
#include "layout/layout.h"

struct encoding {
    const sluice_layout *layout;
    int64_t bytes;
    struct table places; /* the offset of each form's node */
};

/* The layout must not be empty. Free the plan after a failure too. */
sluice_status encoding_plan(const sluice_layout *layout, struct encoding *out);
void encoding_free(struct encoding *plan);

/* Write what will lie at `address` on the GPU. Both places are aligned as a node. */
void encoding_write(const struct encoding *plan, uint64_t address, char *image);

#endif
