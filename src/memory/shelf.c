#include "memory/shelf.h"

#include "base/number.h"

#include <stdalign.h>
#include <stddef.h>

/* What lies before the data. Nearly all have one size, so places are neither split nor merged. */
struct shelf_place {
    alignas(CACHE_LINE) struct shelf_place *next;
    int64_t bytes;
};

static struct shelf_place *find_place(struct shelf *shelf, int64_t bytes)
{
    for (struct shelf_place **link = &shelf->vacant; *link; link = &(*link)->next) {
        struct shelf_place *place = *link;
        if (place->bytes >= bytes) {
            *link = place->next;
            return place;
        }
    }
    const int64_t end = shelf->top + CACHE_LINE + round_up(bytes, CACHE_LINE);
    if (end > min64(shelf->budget, atomic_load(&shelf->allowed)))
        return NULL;
    struct shelf_place *place = (struct shelf_place *)(shelf->base + shelf->top);
    place->bytes = bytes;
    shelf->top = end;
    atomic_store(&shelf->peak, max64(atomic_load(&shelf->peak), end));
    return place;
}

void *shelf_take(struct shelf *shelf, int64_t bytes)
{
    spin_lock(&shelf->lock);
    struct shelf_place *place = find_place(shelf, bytes);
    shelf->lent += place != NULL;
    spin_unlock(&shelf->lock);
    return place ? place + 1 : NULL;
}

void shelf_give_back(struct shelf *shelf, void *data)
{
    struct shelf_place *place = (struct shelf_place *)data - 1;
    spin_lock(&shelf->lock);
    place->next = shelf->vacant;
    shelf->vacant = place;
    if (--shelf->lent == 0) {
        shelf->vacant = NULL;
        shelf->top = 0;
    }
    spin_unlock(&shelf->lock);
}
