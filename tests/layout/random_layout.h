/* Seeded random nested layouts, each with a plain list of its bytes, made without Sluice. */
#ifndef SLUICE_TESTS_RANDOM_LAYOUT_H
#define SLUICE_TESTS_RANDOM_LAYOUT_H

#include <sluice/layout.h>
#include <stdbool.h>

struct known_layout {
    sluice_layout *layout;
    int64_t size;
    int64_t *offsets;   /* of each packed byte */
    int64_t first, end; /* of those; both 0 if there are none */
    int64_t lower, extent;
    bool has_bounds;
};

/*
 * It may be empty, go backwards and list bytes twice, and has at most some 100,000 bytes. All its
 * runs, offsets and strides are multiples of `unit`.
 */
struct known_layout random_layout(uint64_t *seed, int unit);

void known_layout_free(struct known_layout *known);

/* `count` items of a known layout, in memory that holds no more than they span. */
struct known_items {
    const struct known_layout *known;
    int64_t count, size;
    int64_t span; /* of that memory */
    int64_t base; /* counted from its start, and maybe outside it */
};

struct known_items known_items_of(const struct known_layout *known, int64_t count);
sluice_items known_items_in(const struct known_items *items, void *memory);
/* Where packed byte `at` lies in the memory. */
int64_t known_items_offset(const struct known_items *items, int64_t at);

#endif
