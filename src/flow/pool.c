#include "flow/pool.h"

#include <stdalign.h>
#include <stdlib.h>

struct chunk {
    struct chunk *newer;
    ticket last_owner; /* set when the next chunk starts */
    size_t bytes;
    alignas(POOL_ALIGNMENT) char memory[];
};

/*
 * The oldest chunk if it is idle and of this size; else a new one, which replaces it. No chunk is
 * freed before that, since operations that cannot be refused count on two.
 */
static struct chunk *next_chunk(struct pool *pool, size_t bytes, ticket oldest_live)
{
    struct chunk *oldest = pool->oldest;
    const bool is_idle = oldest != pool->newest && oldest->last_owner < oldest_live;
    struct chunk *fresh = is_idle && oldest->bytes == bytes ? NULL : malloc(sizeof *fresh + bytes);
    if (fresh)
        fresh->bytes = bytes;
    if (!is_idle || (!fresh && oldest->bytes < bytes))
        return fresh;
    pool->oldest = oldest->newer;
    if (!fresh)
        return oldest;
    free(oldest);
    return fresh;
}

bool pool_refill(struct pool *pool, size_t bytes, ticket owner, ticket oldest_live)
{
    if (bytes < POOL_CHUNK_BYTES)
        bytes = POOL_CHUNK_BYTES;
    struct chunk *chunk = next_chunk(pool, bytes, oldest_live);
    if (!chunk)
        return false;

    chunk->newer = NULL;
    if (pool->newest) {
        pool->newest->newer = chunk;
        pool->newest->last_owner = owner;
    } else {
        pool->oldest = chunk;
    }
    pool->newest = chunk;
    pool->next = chunk->memory;
    pool->end = chunk->memory + chunk->bytes;
    return true;
}

void pool_free(struct pool *pool)
{
    while (pool->oldest) {
        struct chunk *chunk = pool->oldest;
        pool->oldest = chunk->newer;
        free(chunk);
    }
}
