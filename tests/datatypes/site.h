/* A kind of memory, so that the same checks run on the host and on a GPU. */
#ifndef SLUICE_TESTS_SITE_H
#define SLUICE_TESTS_SITE_H

#include "net/world.h"

#include "base/number.h"
#include "base/random.h"

struct site {
    char *(*allocate)(int64_t bytes);
    void (*release)(char *memory);
    void (*write)(char *memory, const char *host, int64_t bytes);
    /* It follows the packs and unpacks so far. */
    void (*read)(char *host, const char *memory, int64_t bytes);
    sluice_status (*pack)(sluice_items from, int64_t first, int64_t bytes, void *packed);
    sluice_status (*unpack)(sluice_items to, int64_t first, int64_t bytes, const void *packed);
};

extern const struct site host_site;

/* Memory at a site, with a margin at each end, and a copy of what it should hold. */
struct region {
    const struct site *site;
    int64_t bytes;
    char *memory, *expected;
    int64_t origin; /* where offset 0 lies, which may be outside */
};

/* For the offsets from `first` to `end`, at any alignment, and full of random bytes. */
struct region region_make(const struct site *site, int64_t first, int64_t end, uint64_t *seed);
/* Give it other random bytes. */
void region_refill(struct region *region, uint64_t *seed);
/* Every byte must be as expected. `what` names the case. */
void region_check(const struct region *region, const char *what);
void region_free(struct region *region);

static inline char *region_base(const struct region *region)
{
    return (char *)((uintptr_t)region->memory + (uintptr_t)region->origin);
}

static inline char *region_expected(const struct region *region, int64_t offset)
{
    return region->expected + (region->origin + offset);
}

#endif
