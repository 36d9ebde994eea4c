#include "device/cuda/encoding.h"

#include "base/number.h"
#include "base/status.h"
#include "device/cuda/pack_args.h"

#include <string.h>

/* So that a guide has no more parts than the list has entries, and at least half as many. */
static int guide_shift(const struct form *list)
{
    int shift = 0;
    while ((list->size - 1) >> shift >= list->count)
        shift++;
    return shift;
}

static int64_t guide_length(const struct form *list)
{
    return ((list->size - 1) >> guide_shift(list)) + 2;
}

static int64_t table_bytes(const struct form *form)
{
    if (form->kind == FORM_INDEXED)
        return form->count * (form->short_offsets ? 4 : 8);
    if (form->kind == FORM_LIST)
        return (form->count + 1) * (int64_t)sizeof(struct pack_entry) + 4 * guide_length(form);
    return 0;
}

static sluice_status place(struct encoding *plan, const struct form *form)
{
    if (!form || form->kind == FORM_RUN || table_find(&plan->places, (uintptr_t)form))
        return SLUICE_OK;
    if (form->kind == FORM_LIST && form->count > UINT32_MAX)
        return sluice_fail(SLUICE_EINVAL, "a GPU cannot pack a list of 2^32 unequal blocks");
    if (!table_insert(&plan->places, (uintptr_t)form, (void *)(uintptr_t)plan->bytes))
        return fail_memory("encoding a layout");
    plan->bytes += (int64_t)sizeof(struct pack_node) +
                   round_up(table_bytes(form), (int64_t) _Alignof(struct pack_node));

    if (form->kind != FORM_LIST)
        return place(plan, form->child);
    sluice_status status = SLUICE_OK;
    for (int64_t i = 0; !status && i < form->count; i++)
        status = place(plan, form->children[i]);
    return status;
}

sluice_status encoding_plan(const sluice_layout *layout, struct encoding *out)
{
    *out = (struct encoding){layout, sizeof(struct pack_node), {.key_limit = UINT64_MAX}};
    return place(out, layout->form);
}

void encoding_free(struct encoding *plan)
{
    table_free(&plan->places);
}

struct writer {
    const struct encoding *plan;
    uint64_t address;
    char *image;
};

static uint64_t address_of(const struct writer *writer, const struct form *form)
{
    if (!form || form->kind == FORM_RUN)
        return 0;
    return writer->address + (uintptr_t)table_find(&writer->plan->places, (uintptr_t)form);
}

static struct pack_node repeat(const struct writer *writer, enum node_kind kind, int64_t stride,
                               const struct form *child)
{
    return (struct pack_node){.unit = (uint64_t)child->size,
                              .inverse = UINT64_MAX / (uint64_t)child->size,
                              .stride = (uint64_t)stride,
                              .child = address_of(writer, child),
                              .kind = kind};
}

static void write_list(const struct writer *writer, const struct form *list, struct pack_node *node)
{
    struct pack_entry *entries = (struct pack_entry *)(node + 1);
    for (int64_t i = 0; i < list->count; i++)
        entries[i] = (struct pack_entry){(uint64_t)list->starts[i], (uint64_t)list->offsets[i],
                                         address_of(writer, list->children[i])};
    entries[list->count] = (struct pack_entry){.start = (uint64_t)list->size};

    uint32_t *guide = (uint32_t *)&entries[list->count + 1];
    *node = (struct pack_node){.guide = writer->address + (uint64_t)((char *)guide - writer->image),
                               .shift = guide_shift(list),
                               .kind = NODE_LIST};
    const uint64_t length = (uint64_t)guide_length(list);
    uint32_t entry = 0;
    for (uint64_t part = 0; part < length; part++) {
        while (entry + 1 < list->count && entries[entry + 1].start <= part << node->shift)
            entry++;
        guide[part] = entry;
    }
}

static void write_form(const struct writer *writer, const struct form *form, struct pack_node *node)
{
    if (form->kind == FORM_LIST) {
        write_list(writer, form, node);
    } else if (form->kind == FORM_STRIDED) {
        *node = repeat(writer, NODE_STRIDED, form->stride, form->child);
    } else if (form->short_offsets) {
        *node = repeat(writer, NODE_SHORT_INDEXED, 0, form->child);
        memcpy(node + 1, form->short_offsets, (size_t)table_bytes(form));
    } else {
        *node = repeat(writer, NODE_INDEXED, 0, form->child);
        memcpy(node + 1, form->offsets, (size_t)table_bytes(form));
    }
}

void encoding_write(const struct encoding *plan, uint64_t address, char *image)
{
    const struct writer writer = {plan, address, image};
    *(struct pack_node *)image =
        repeat(&writer, NODE_STRIDED, plan->layout->shape.extent, plan->layout->form);
    for (uint64_t i = 0; i < plan->places.capacity; i++) {
        const struct table_slot *slot = &plan->places.slots[i];
        if (slot->value)
            write_form(&writer, (const struct form *)(uintptr_t)slot->key,
                       (struct pack_node *)(image + (uintptr_t)slot->value));
    }
}
