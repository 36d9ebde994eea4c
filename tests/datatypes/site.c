#include "site.h"

enum { MARGIN = 64 };

static char *allocate(int64_t bytes)
{
    char *memory = malloc((size_t)bytes + 1);
    require(memory, "no memory for %ld bytes", (long)bytes);
    return memory;
}

static void release(char *memory)
{
    free(memory);
}

static void copy(char *to, const char *from, int64_t bytes)
{
    memcpy(to, from, (size_t)bytes);
}

const struct site host_site = {allocate, release, copy, copy, sluice_pack, sluice_unpack};

struct region region_make(const struct site *site, int64_t first, int64_t end, uint64_t *seed)
{
    const int skew = random_below(seed, 2) ? 0 : random_below(seed, 16);
    const int64_t origin = MARGIN + round_up(-first, 16) + skew;
    const int64_t bytes = round_up(origin + end + MARGIN, sizeof(uint64_t));
    struct region region = {site, bytes, site->allocate(bytes), allocate(bytes), origin};
    region_refill(&region, seed);
    return region;
}

void region_refill(struct region *region, uint64_t *seed)
{
    for (int64_t at = 0; at < region->bytes; at += (int64_t)sizeof(uint64_t))
        memcpy(region->expected + at, &(uint64_t){random_next(seed)}, sizeof(uint64_t));
    region->site->write(region->memory, region->expected, region->bytes);
}

void region_check(const struct region *region, const char *what)
{
    char *found = allocate(region->bytes);
    region->site->read(found, region->memory, region->bytes);
    const bool is_right = memcmp(found, region->expected, (size_t)region->bytes) == 0;
    for (int64_t at = 0; !is_right && at < region->bytes; at++)
        require(found[at] == region->expected[at], "the byte at %ld is wrong in %s",
                (long)(at - region->origin), what);
    free(found);
}

void region_free(struct region *region)
{
    region->site->release(region->memory);
    free(region->expected);
}
