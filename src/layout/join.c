/* The form of a list of entries: the most regular one that gives the same bytes in their order. */
#include "base/status.h"
#include "layout/build.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* Runs are cut into equal units if that makes at most this many of each, in the mean. */
    UNITS_A_RUN = 2,
    /* Larger lists are equal only if they are the same, as comparing follows every shared child. */
    MOST_RUNS_COMPARED = 1024
};

struct entry {
    const struct form *form; /* NULL for a run */
    int64_t offset, size;
};

struct entries {
    struct entry *at;
    int64_t count;
    wide size;
};

static bool have_equal(const int64_t *these, const int64_t *those, int64_t count)
{
    return !these || !memcmp(these, those, (size_t)count * sizeof *these);
}

static bool are_equal(const struct form *a, const struct form *b)
{
    if (a == b || !a || !b)
        return a == b;
    if (a->kind != b->kind || a->size != b->size || a->count != b->count ||
        a->stride != b->stride || (a->kind == FORM_LIST && a->runs > MOST_RUNS_COMPARED) ||
        !have_equal(a->offsets, b->offsets, a->count) ||
        !have_equal(a->starts, b->starts, a->count))
        return false;
    for (int64_t i = 0; a->children && i < a->count; i++)
        if (!are_equal(a->children[i], b->children[i]))
            return false;
    return are_equal(a->child, b->child);
}

static void append(struct entries *entries, struct placed_form next)
{
    const struct entry entry = {next.form->kind == FORM_RUN ? NULL : next.form, next.offset,
                                next.form->size};
    struct entry *last = entries->count ? &entries->at[entries->count - 1] : NULL;
    if (last && !last->form && !entry.form && last->offset + last->size == entry.offset)
        last->size += entry.size;
    else
        entries->at[entries->count++] = entry;
    entries->size += entry.size;
}

/* The length of the evenly spaced groups that the offsets fall into, or 0 if there are none. */
static int64_t period_of(const int64_t offsets[], int64_t count)
{
    const int64_t stride = offsets[1] - offsets[0];
    int64_t period = 2;
    while (period < count && offsets[period] - offsets[period - 1] == stride)
        period++;
    if (count % period)
        return 0;
    for (int64_t i = period; i < count; i++)
        if (i % period && offsets[i] - offsets[i - 1] != stride)
            return 0;
    return period;
}

/* It takes over the offsets and the reference to `child`. */
static sluice_status place_alike(const struct form *child, int64_t *offsets, int64_t count,
                                 const struct form **out)
{
    sluice_status status = SLUICE_OK;
    for (int64_t period; !status && count > 1 && (period = period_of(offsets, count));) {
        const struct form *group = NULL;
        status = form_repeat(period, offsets[1] - offsets[0], child, &group);
        form_release(child);
        child = group;
        count /= period;
        for (int64_t i = 0; i < count; i++)
            offsets[i] = offsets[i * period];
    }
    if (!child || count == 1) {
        free(offsets);
        *out = child;
        return status;
    }
    return form_create(&(struct form){.kind = FORM_INDEXED,
                                      .size = count * child->size,
                                      .count = count,
                                      .child = child,
                                      .offsets = offsets},
                       out);
}

static int64_t common_divisor(int64_t a, int64_t b)
{
    return b ? common_divisor(b, a % b) : a;
}

/*
 * The size of the one form that all entries are made of, or 0. An index list whose neighbours
 * happen to touch here and there thus stays a list of equal runs, which has the fastest loop.
 */
static int64_t unit_of(const struct entries *entries)
{
    int64_t unit = entries->at[0].size;
    for (int64_t i = 1; i < entries->count; i++) {
        if (!are_equal(entries->at[i].form, entries->at[0].form))
            return 0;
        unit = common_divisor(entries->at[i].size, unit);
    }
    return entries->size <= (wide)unit * UNITS_A_RUN * entries->count ? unit : 0;
}

static sluice_status join_units(const struct entries *entries, int64_t unit,
                                const struct form **out)
{
    const struct entry *first = entries->at;
    int64_t *offsets = calloc((size_t)(entries->size / unit), sizeof *offsets);
    if (!offsets)
        return fail_memory("a layout's offsets");
    int64_t count = 0;
    for (const struct entry *entry = first; entry < first + entries->count; entry++)
        for (int64_t at = 0; at < entry->size; at += unit)
            offsets[count++] = entry->offset - first->offset + at;

    const struct form *child = form_retain(first->form);
    const sluice_status status = child ? SLUICE_OK : form_run(unit, &child);
    if (!status)
        return place_alike(child, offsets, count, out);
    free(offsets);
    return status;
}

static sluice_status join_unlike(const struct entries *entries, const struct form **out)
{
    const size_t count = (size_t)entries->count;
    const struct form list = {.kind = FORM_LIST,
                              .size = (int64_t)entries->size,
                              .count = entries->count,
                              .offsets = calloc(count, sizeof(int64_t)),
                              .starts = calloc(count + 1, sizeof(int64_t)),
                              .children = calloc(count, sizeof(struct form *))};
    if (!list.offsets || !list.starts || !list.children) {
        free(list.offsets);
        free(list.starts);
        free(list.children);
        return fail_memory("a layout's entries");
    }
    for (size_t i = 0; i < count; i++) {
        list.offsets[i] = entries->at[i].offset - entries->at[0].offset;
        list.starts[i + 1] = list.starts[i] + entries->at[i].size;
        list.children[i] = form_retain(entries->at[i].form);
    }
    return form_create(&list, out);
}

sluice_status form_join(const struct placed_form entries[], int64_t count, struct placed_form *out)
{
    *out = (struct placed_form){0};
    struct entries kept = {.at = calloc((size_t)count + 1, sizeof *kept.at)};
    if (!kept.at)
        return fail_memory("a layout's entries");
    sluice_status status = SLUICE_OK;
    for (int64_t i = 0; !status && i < count; i++) {
        if (entries[i].form)
            append(&kept, entries[i]);
        if (!is_in_reach(kept.size))
            status = fail_out_of_reach();
    }

    if (!status && kept.count) {
        const int64_t unit = unit_of(&kept);
        out->offset = kept.at[0].offset;
        status = unit ? join_units(&kept, unit, &out->form) : join_unlike(&kept, &out->form);
    }
    free(kept.at);
    return status;
}
