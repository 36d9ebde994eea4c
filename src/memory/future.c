#include "memory/future.h"

/* The host may have to serve any use. A write elsewhere is the last that a GPU's copy can serve. */
static bool concerns(const struct foreseen *use, const struct copy *copy)
{
    return copy->place == HOST || use->place == copy->place || use->writes;
}

static void set_next_use(struct copy *copy, const struct foreseen *use)
{
    while (use && !concerns(use, copy))
        use = use->next;
    copy->next_use = use;
    if (!copy_is_array(copy))
        victims_place(&copy->tier->victims, copy);
}

void future_rank(struct copy *copy)
{
    set_next_use(copy, copy->datum->first_use);
}

void future_add(struct memory *memory, struct foreseen *use)
{
    struct datum *datum = use->datum;
    use->next = NULL;
    use->when = memory->uses_foreseen++;
    *(datum->first_use ? &datum->last_use->next : &datum->first_use) = use;
    datum->last_use = use;

    for (int place = HOST; place < memory->gpu_count; place++) {
        struct copy *copy = datum->copies[place];
        if (copy && !copy->next_use && concerns(use, copy))
            set_next_use(copy, use);
    }
}

void future_pass(struct memory *memory, const struct foreseen *use)
{
    struct datum *datum = use->datum;
    datum->first_use = use->next;
    for (int place = HOST; place < memory->gpu_count; place++)
        if (datum->copies[place] && datum->copies[place]->next_use == use)
            future_rank(datum->copies[place]);
}

void future_demote(struct memory *memory, struct datum *datum, int place)
{
    for (int other = HOST; other < memory->gpu_count; other++) {
        struct copy *copy = datum->copies[other];
        if (other != place && copy && !copy_is_array(copy))
            victims_demote(&copy->tier->victims, copy);
    }
}
