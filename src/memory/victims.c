#include "memory/victims.h"

#include "base/number.h"
#include "memory/copy.h"

#include <stdlib.h>

void victims_init(struct victims *victims)
{
    *victims = (struct victims){0};
    list_init(&victims->unneeded);
}

void victims_free(struct victims *victims)
{
    free(victims->needed);
}

static bool is_needed_later(const struct copy *copy, const struct copy *other)
{
    return copy->next_use->when > other->next_use->when;
}

static void put(struct victims *victims, int64_t rank, struct copy *copy)
{
    victims->needed[rank] = copy;
    copy->rank = rank;
}

/* Move the hole up or down the heap until `copy` belongs there. */
static void settle(struct victims *victims, int64_t hole, struct copy *copy)
{
    struct copy **heap = victims->needed;
    for (; hole > 1 && is_needed_later(copy, heap[hole / 2]); hole /= 2)
        put(victims, hole, heap[hole / 2]);
    for (int64_t child; (child = 2 * hole) <= victims->count; hole = child) {
        child += child < victims->count && is_needed_later(heap[child + 1], heap[child]);
        if (!is_needed_later(heap[child], copy))
            break;
        put(victims, hole, heap[child]);
    }
    put(victims, hole, copy);
}

static bool make_room(struct victims *victims)
{
    if (victims->count + 1 < victims->capacity)
        return true;
    const int64_t capacity = max64(2 * victims->capacity, 64);
    struct copy **needed = realloc(victims->needed, (size_t)capacity * sizeof(struct copy *));
    if (needed) {
        victims->needed = needed;
        victims->capacity = capacity;
    }
    return needed;
}

void victims_remove(struct victims *victims, struct copy *copy)
{
    list_remove(&copy->link);
    if (!copy->rank)
        return;
    struct copy *last = victims->needed[victims->count--];
    if (last != copy)
        settle(victims, copy->rank, last);
    copy->rank = 0;
}

void victims_place(struct victims *victims, struct copy *copy)
{
    victims_remove(victims, copy);
    if (copy->next_use && make_room(victims))
        settle(victims, ++victims->count, copy);
    else
        list_append(&victims->unneeded, &copy->link);
}

void victims_demote(struct victims *victims, struct copy *copy)
{
    if (list_is_empty(&copy->link))
        return;
    list_remove(&copy->link);
    list_insert_after(&victims->unneeded, &copy->link);
}

struct copy *victims_first(const struct victims *victims)
{
    if (!list_is_empty(&victims->unneeded))
        return CONTAINER_OF(victims->unneeded.next, struct copy, link);
    return victims->count ? victims->needed[1] : NULL;
}

struct copy *victims_find(const struct victims *victims,
                          bool (*suits)(const void *context, const struct copy *copy),
                          const void *context)
{
    list_for_each (link, &victims->unneeded)
        if (suits(context, CONTAINER_OF(link, struct copy, link)))
            return CONTAINER_OF(link, struct copy, link);
    for (int64_t rank = 1; rank <= victims->count; rank++)
        if (suits(context, victims->needed[rank]))
            return victims->needed[rank];
    return NULL;
}
