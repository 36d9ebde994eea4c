#include "base/number.h"
#include "flow/state.h"

#include <math.h>
#include <stdlib.h>

/* QR reads a tile as it is, and transposed. */
enum { FORMS = 2 };
/* Room for about one panel, and little beside the data itself. Small data has wider panels. */
static const double SHARE_OF_THE_DATA = 0.085, BYTES_ALWAYS_ALLOWED = 2.0 * MIB;

struct form {
    bool is_claimed;
    int kind;
    int64_t rows, cols;
    void *data; /* NULL until it is made, or if there was no room */
};

/* Of one version of a copy. */
struct derived {
    struct spinlock lock;
    int readers; /* that are queued or running */
    struct form forms[FORMS];

    /* The submitting thread's. */
    ticket last_reader;
    struct list link; /* in the order of that */
};

/* Once its last reader has left the window, neither a task nor a copy follows a pointer to it. */
static struct derived *spare_record(sluice_flow *flow)
{
    if (!list_is_empty(&flow->derived)) {
        struct derived *oldest = CONTAINER_OF(flow->derived.next, struct derived, link);
        if (oldest->last_reader < flow->window.oldest)
            return oldest;
    }
    struct derived *fresh = calloc(1, sizeof *fresh);
    if (fresh)
        list_init(&fresh->link);
    return fresh;
}

void flow_allow_derived(sluice_flow *flow, double data_bytes)
{
    struct shelf *shelf = &flow->memory.shelf;
    const int64_t before = list_is_empty(&flow->data) ? 0 : atomic_load(&shelf->allowed);
    const double wanted =
        fmin(fmax(SHARE_OF_THE_DATA * data_bytes, BYTES_ALWAYS_ALLOWED), (double)shelf->budget);
    atomic_store(&shelf->allowed, max64(before, (int64_t)wanted));
}

void derived_expect(sluice_flow *flow, struct op *op, int index)
{
    struct use *use = &op->task->uses[index];
    struct usage *usage = &use->copy->usage;
    if (usage->last_deriver < flow->window.oldest)
        usage->derived = spare_record(flow);
    struct derived *derived = use->derived = usage->derived;
    if (!derived)
        return;

    usage->last_deriver = derived->last_reader = op->ticket;
    list_remove(&derived->link);
    list_append(&flow->derived, &derived->link);
    spin_lock(&derived->lock);
    derived->readers++;
    spin_unlock(&derived->lock);
}

void derived_leave(sluice_flow *flow, const struct task *task)
{
    for (int i = 0; i < task->count; i++) {
        struct derived *derived = task->uses[i].derived;
        if (!derived)
            continue;
        spin_lock(&derived->lock);
        const bool is_last = --derived->readers == 0;
        for (struct form *form = derived->forms; is_last && form < derived->forms + FORMS; form++) {
            if (form->data)
                shelf_give_back(&flow->memory.shelf, form->data);
            *form = (struct form){0};
        }
        spin_unlock(&derived->lock);
    }
}

/* The form that `wanted` describes, or else a free one. */
static struct form *find_form(struct derived *derived, const struct derivation *wanted)
{
    struct form *free_form = NULL;
    for (struct form *form = derived->forms; form < derived->forms + FORMS; form++) {
        if (!form->is_claimed)
            free_form = form;
        else if (form->kind == wanted->kind && form->rows == wanted->input->rows &&
                 form->cols == wanted->input->cols)
            return form;
    }
    return free_form;
}

const void *derived_get(sluice_flow *flow, const struct use *use,
                        const struct derivation *derivation)
{
    struct derived *derived = use->derived;
    spin_lock(&derived->lock);
    struct form *form = find_form(derived, derivation);
    void *data = form ? form->data : NULL;
    const bool makes_it = form && !form->is_claimed && derived->readers > 1;
    if (makes_it)
        *form = (struct form){true, derivation->kind, derivation->input->rows,
                              derivation->input->cols, NULL};
    spin_unlock(&derived->lock);
    if (!makes_it)
        return data;

    data = shelf_take(&flow->memory.shelf, derivation->bytes);
    if (data)
        derivation->make(derivation->context, data);
    spin_lock(&derived->lock);
    form->data = data;
    form->is_claimed = data != NULL;
    spin_unlock(&derived->lock);
    return data;
}

void derived_free(sluice_flow *flow)
{
    for (struct list *link = flow->derived.next, *next; link != &flow->derived; link = next) {
        next = link->next;
        free(CONTAINER_OF(link, struct derived, link));
    }
}
