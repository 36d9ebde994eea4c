/* The life of a form, and the forms that have no table. */
#include "base/number.h"
#include "base/status.h"
#include "layout/build.h"

#include <stdlib.h>
#include <string.h>

/* Packing recurses. Strides cannot nest so deep, as each level at least doubles the size. */
enum { MOST_DEPTH = 500 };

const struct form *form_retain(const struct form *form)
{
    if (form)
        atomic_fetch_add(&((struct form *)form)->references, 1);
    return form;
}

static void free_parts(const struct form *form)
{
    form_release(form->child);
    for (int64_t i = 0; form->children && i < form->count; i++)
        form_release(form->children[i]);
    free(form->children);
    free(form->starts);
    free(form->short_offsets);
    free(form->offsets);
}

void form_release(const struct form *form)
{
    if (!form || atomic_fetch_sub(&((struct form *)form)->references, 1) > 1)
        return;
    free_parts(form);
    free((void *)form);
}

static int alignment_with(int alignment, int64_t bytes)
{
    const uint64_t bits = (uint64_t)bytes | (uint64_t)alignment;
    return (int)(bits & -bits);
}

/* Widen the measures of `form` by a part of `size` bytes, which is a run if `child` is NULL. */
static void measure_part(struct form *form, int64_t offset, const struct form *child, int64_t size)
{
    form->first = min64(form->first, offset + (child ? child->first : 0));
    form->end = max64(form->end, offset + (child ? child->end : size));
    form->alignment =
        alignment_with(alignment_with(form->alignment, offset), child ? child->alignment : size);
    form->depth = (int)max64(form->depth, child ? child->depth + 1 : 0);
    form->runs += child ? child->runs : 1;
}

static void measure(struct form *form)
{
    form->alignment = FORM_MOST_ALIGNMENT;
    switch (form->kind) {
    case FORM_RUN:
        measure_part(form, 0, NULL, form->size);
        break;
    case FORM_STRIDED:
        measure_part(form, 0, form->child, 0);
        measure_part(form, (form->count - 1) * form->stride, form->child, 0);
        form->alignment = alignment_with(form->alignment, form->stride);
        form->runs = form->count * form->child->runs;
        break;
    case FORM_INDEXED:
        for (int64_t i = 0; i < form->count; i++)
            measure_part(form, form->offsets[i], form->child, 0);
        break;
    case FORM_LIST:
        for (int64_t i = 0; i < form->count; i++)
            measure_part(form, form->offsets[i], form->children[i],
                         form->starts[i + 1] - form->starts[i]);
        break;
    }
}

/* They halve what a loop over short runs reads besides its data. */
static sluice_status shorten_offsets(struct form *form)
{
    if (form->kind != FORM_INDEXED || form->first < INT32_MIN || form->end > INT32_MAX)
        return SLUICE_OK;
    form->short_offsets = malloc((size_t)max64(form->count, 1) * sizeof *form->short_offsets);
    if (!form->short_offsets)
        return fail_memory("a layout's offsets");
    for (int64_t i = 0; i < form->count; i++)
        form->short_offsets[i] = (int32_t)form->offsets[i];
    return SLUICE_OK;
}

static sluice_status complete(struct form *form)
{
    measure(form);
    if (!is_in_reach(form->first) || !is_in_reach(form->end))
        return fail_out_of_reach();
    if (form->depth > MOST_DEPTH)
        return sluice_fail(SLUICE_EINVAL, "a layout's structs may nest at most %d deep",
                           MOST_DEPTH);
    return shorten_offsets(form);
}

sluice_status form_create(const struct form *draft, const struct form **out)
{
    *out = NULL;
    struct form *form = malloc(sizeof *form);
    if (!form) {
        free_parts(draft);
        return fail_memory("a layout");
    }
    memcpy(form, draft, sizeof *form);
    atomic_init(&form->references, 1);

    const sluice_status status = complete(form);
    if (status) {
        free_parts(form);
        free(form);
    } else {
        *out = form;
    }
    return status;
}

sluice_status form_run(int64_t size, const struct form **out)
{
    *out = NULL;
    if (!is_in_reach(size))
        return fail_out_of_reach();
    return size ? form_create(&(struct form){.kind = FORM_RUN, .size = size}, out) : SLUICE_OK;
}

sluice_status form_repeat(int64_t count, int64_t stride, const struct form *child,
                          const struct form **out)
{
    *out = count == 1 ? form_retain(child) : NULL;
    if (!child || count <= 1)
        return SLUICE_OK;
    if (!is_in_reach((wide)count * child->size) || !is_in_reach((wide)(count - 1) * stride))
        return fail_out_of_reach();
    const struct form draft = form_repeated(count, stride, child);
    form_retain(draft.child);
    return form_create(&draft, out);
}
