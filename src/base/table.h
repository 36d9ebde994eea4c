/* A hash table from indices below a known limit to pointers. */
#ifndef SLUICE_BASE_TABLE_H
#define SLUICE_BASE_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct table_slot {
    uint64_t key;
    void *value; /* NULL in an empty slot */
};

/* Set `key_limit`, and zero the rest. */
struct table {
    uint64_t key_limit;
    struct table_slot *slots;
    uint64_t capacity, count;
};

/* Once there is a slot for every key, neighbouring keys stay neighbours in the cache. */
static inline uint64_t table_home(const struct table *table, uint64_t key)
{
    if (table->capacity >= table->key_limit)
        return key;
    return (key * UINT64_C(0x9e3779b97f4a7c15)) >> (64 - __builtin_ctzll(table->capacity));
}

static inline struct table_slot *table_probe(const struct table *table, uint64_t key)
{
    uint64_t at = table_home(table, key);
    while (table->slots[at].value && table->slots[at].key != key)
        at = (at + 1) & (table->capacity - 1);
    return &table->slots[at];
}

static inline void *table_find(const struct table *table, uint64_t key)
{
    return table->count ? table_probe(table, key)->value : NULL;
}

/* The key must be new. Returns false if there is no memory. */
bool table_insert(struct table *table, uint64_t key, void *value);
/* The key must be there. Later entries may move back into its slot. */
void table_remove(struct table *table, uint64_t key);
void table_free(struct table *table);

#endif
