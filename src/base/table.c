#include "base/table.h"

#include <stdlib.h>

static bool grow(struct table *table)
{
    struct table larger = *table;
    larger.capacity = table->capacity ? 2 * table->capacity : 4;
    larger.slots = calloc(larger.capacity, sizeof *larger.slots);
    if (!larger.slots)
        return false;

    for (uint64_t at = 0; at < table->capacity; at++)
        if (table->slots[at].value)
            *table_probe(&larger, table->slots[at].key) = table->slots[at];
    free(table->slots);
    *table = larger;
    return true;
}

bool table_insert(struct table *table, uint64_t key, void *value)
{
    const bool crowded = table->capacity < table->key_limit && 2 * table->count >= table->capacity;
    if (crowded && !grow(table))
        return false;
    *table_probe(table, key) = (struct table_slot){key, value};
    table->count++;
    return true;
}

void table_remove(struct table *table, uint64_t key)
{
    const uint64_t mask = table->capacity - 1;
    struct table_slot *slots = table->slots;
    uint64_t hole = (uint64_t)(table_probe(table, key) - slots);
    slots[hole].value = NULL;
    table->count--;
    if (table->capacity >= table->key_limit)
        return;

    for (uint64_t at = (hole + 1) & mask; slots[at].value; at = (at + 1) & mask) {
        const uint64_t home = table_home(table, slots[at].key);
        if (((at - home) & mask) >= ((at - hole) & mask)) {
            slots[hole] = slots[at];
            slots[at].value = NULL;
            hole = at;
        }
    }
}

void table_free(struct table *table)
{
    free(table->slots);
    *table = (struct table){.key_limit = table->key_limit};
}
