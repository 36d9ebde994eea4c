#include "spare.h"

#include <stdlib.h>

enum { LEAST_ORDER = 6, ORDERS = 64, CACHE_LINE = 1 << LEAST_ORDER };

struct spare {
    struct spare *next;
};

static struct spare *spares[ORDERS]; /* of 2 to the power of the index bytes */
static uint64_t spare_bytes;

static int order_of(int64_t bytes)
{
    return bytes <= CACHE_LINE ? LEAST_ORDER : 64 - __builtin_clzll((uint64_t)bytes - 1);
}

static uint64_t size_of(int order)
{
    return UINT64_C(1) << order;
}

static void *take(int order)
{
    struct spare *spare = spares[order];
    spares[order] = spare->next;
    spare_bytes -= size_of(order);
    return spare;
}

void *spare_borrow(int64_t bytes)
{
    const int order = order_of(bytes);
    if (spares[order])
        return take(order);
    void *memory = NULL;
    const uint64_t size = size_of(order) > SPARE_MOST_BYTES ? (uint64_t)bytes : size_of(order);
    return posix_memalign(&memory, CACHE_LINE, size) ? NULL : memory;
}

void spare_give_back(void *memory, int64_t bytes)
{
    const int order = order_of(bytes);
    if (size_of(order) > SPARE_MOST_BYTES) {
        free(memory);
        return;
    }
    /* Sizes that the program no longer uses must not keep out those that it does. */
    if (spare_bytes + size_of(order) > SPARE_MOST_BYTES)
        spares_free();
    struct spare *spare = memory;
    spare->next = spares[order];
    spares[order] = spare;
    spare_bytes += size_of(order);
}

void spares_free(void)
{
    for (int order = 0; order < ORDERS; order++)
        while (spares[order])
            free(take(order));
}
