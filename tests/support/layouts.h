/* Layouts that tests of the runtime share. Both abort if memory runs out. */
#ifndef SLUICE_TESTS_SUPPORT_LAYOUTS_H
#define SLUICE_TESTS_SUPPORT_LAYOUTS_H

#include <sluice/layout.h>
#include <stdlib.h>

/* `count` runs of `bytes`, each `stride` after the last. */
static inline sluice_layout *layout_of_runs(int64_t count, int64_t bytes, int64_t stride)
{
    sluice_layout *run = NULL;
    sluice_layout *layout = NULL;
    if (sluice_layout_bytes(bytes, &run) || sluice_layout_strided(count, 1, stride, run, &layout))
        abort();
    sluice_layout_destroy(run);
    return layout;
}

/* The same, from `offset` on. */
static inline sluice_layout *layout_of_runs_at(int64_t offset, int64_t count, int64_t bytes,
                                               int64_t stride)
{
    sluice_layout *runs = layout_of_runs(count, bytes, stride);
    sluice_layout *layout = NULL;
    if (sluice_layout_indexed(1, NULL, &offset, runs, &layout))
        abort();
    sluice_layout_destroy(runs);
    return layout;
}

#endif
