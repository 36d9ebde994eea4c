/* Memory for the operations' arguments and edges, which is reused as the window moves on. */
#ifndef SLUICE_FLOW_POOL_H
#define SLUICE_FLOW_POOL_H

#include "memory/timeline.h"

#include <stddef.h>

enum { POOL_ALIGNMENT = 16, POOL_CHUNK_BYTES = 64 * 1024 };

struct pool {
    struct chunk *oldest, *newest;
    char *next, *end;
};

/* Start a new chunk for operation `owner`; all before `oldest_live` have left the window. */
bool pool_refill(struct pool *pool, size_t bytes, ticket owner, ticket oldest_live);
void pool_free(struct pool *pool);

/* NULL if there is no memory. `bytes` is a multiple of POOL_ALIGNMENT. */
static inline void *pool_take(struct pool *pool, size_t bytes, ticket owner, ticket oldest_live)
{
    if (bytes > (size_t)(pool->end - pool->next) && !pool_refill(pool, bytes, owner, oldest_live))
        return NULL;
    void *memory = pool->next;
    pool->next += bytes;
    return memory;
}

#endif
