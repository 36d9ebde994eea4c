#include "flow/pool.h"

#include <stdalign.h>
#include <stdlib.h>

struct chunk {
    struct chunk *newer;
    ticket last_owner; /* set when the next chunk starts */
    size_t bytes;
    alignas(POOL_ALIGNMENT) char memory[];
};

/* Unlink the chunks that no operation in the window uses, and keep one that is large enough. */
static struct chunk *recycle(struct pool *pool, size_t bytes, ticket oldest_live)
{
    while (pool->oldest != pool->newest && pool->oldest->last_owner < oldest_live) {
        struct chunk *chunk = pool->oldest;
        pool->oldest = chunk->newer;
        if (chunk->bytes == bytes)
            return chunk;
        free(chunk);
    }
    return NULL;
}

bool pool_refill(struct pool *pool, size_t bytes, ticket owner, ticket oldest_live)
{
    if (bytes < POOL_CHUNK_BYTES)
        bytes = POOL_CHUNK_BYTES;
    struct chunk *chunk = recycle(pool, bytes, oldest_live);
    if (!chunk)
        chunk = malloc(sizeof *chunk + bytes);
    if (!chunk)
        return false;

    *chunk = (struct chunk){.bytes = bytes};
    if (pool->newest) {
        pool->newest->newer = chunk;
        pool->newest->last_owner = owner;
    } else {
        pool->oldest = chunk;
    }
    pool->newest = chunk;
    pool->next = chunk->memory;
    pool->end = chunk->memory + bytes;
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
