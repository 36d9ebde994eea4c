/*
 * The canonical form of a layout: which bytes, in which order, however they were described. Dense
 * runs are folded, nested strides merged, counts of one dropped, and lists that have a pattern
 * turned into it. Nothing is reordered. Forms never change and are shared, so they make a graph,
 * not a tree.
 */
#ifndef SLUICE_LAYOUT_FORM_H
#define SLUICE_LAYOUT_FORM_H

#include <sluice/status.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { FORM_MOST_ALIGNMENT = 16 };

enum form_kind {
    FORM_RUN,     /* `size` bytes */
    FORM_STRIDED, /* `count` times `child`, each `stride` after the last */
    FORM_INDEXED, /* `child` at each of `count` offsets */
    FORM_LIST     /* `count` entries that differ, each at its offset */
};

/* Offsets count from the byte that is packed first, so `offsets[0]` is 0. No form is empty. */
struct form {
    enum form_kind kind;
    int64_t size, count, stride;
    const struct form *child;
    int64_t *offsets;
    int32_t *short_offsets; /* of FORM_INDEXED: the same, if they all fit; else NULL */
    /* Of FORM_LIST: entry i packs to the bytes from starts[i] to before starts[i + 1]. */
    int64_t *starts;
    const struct form **children; /* NULL for an entry that is a run */

    int64_t first, end; /* the bytes that it touches lie between these */
    int64_t runs;
    int alignment; /* a power of two that divides all its offsets, strides and runs */
    int depth;
    atomic_long references;
};

/* A form with a reference to it, and where its first byte lies. With no form it is empty. */
struct placed_form {
    const struct form *form;
    int64_t offset;
};

/* Both accept NULL. */
const struct form *form_retain(const struct form *form);
void form_release(const struct form *form);

/* These leave their arguments to the caller, and give NULL for what is empty. */
sluice_status form_run(int64_t size, const struct form **out);
sluice_status form_repeat(int64_t count, int64_t stride, const struct form *child,
                          const struct form **out);
sluice_status form_join(const struct placed_form entries[], int64_t count, struct placed_form *out);

/* The entry of a FORM_LIST that holds packed byte `at`. */
static inline int64_t form_entry_at(const struct form *list, int64_t at)
{
    int64_t low = 0;
    for (int64_t high = list->count; high - low > 1;) {
        const int64_t middle = low + (high - low) / 2;
        *(list->starts[middle] <= at ? &low : &high) = middle;
    }
    return low;
}

struct placed_run {
    int64_t offset, bytes;
};

/* Where packed byte `at` lies, and how much of its run is left from there. */
static inline struct placed_run form_run_at(const struct form *form, int64_t at)
{
    int64_t offset = 0;
    int64_t size = form->size;
    while (form && form->kind != FORM_RUN) {
        const bool is_list = form->kind == FORM_LIST;
        const int64_t i = is_list ? form_entry_at(form, at) : at / form->child->size;
        size = is_list ? form->starts[i + 1] - form->starts[i] : form->child->size;
        at -= is_list ? form->starts[i] : i * size;
        offset += form->offsets ? form->offsets[i] : i * form->stride;
        form = is_list ? form->children[i] : form->child;
    }
    return (struct placed_run){offset + at, size - at};
}

#endif
