/* What the makers of forms and layouts share. */
#ifndef SLUICE_LAYOUT_BUILD_H
#define SLUICE_LAYOUT_BUILD_H

#include "layout/form.h"

/* Sizes and offsets are worked out in this type, and kept only if a few of them can be added. */
typedef __int128 wide;

static inline bool is_in_reach(wide bytes)
{
    const wide limit = INT64_C(1) << 60;
    return -limit < bytes && bytes < limit;
}

static inline sluice_status fail_out_of_reach(void)
{
    sluice_fail(SLUICE_EINVAL, "a layout's size and offsets must stay below 2^60 bytes");
    return SLUICE_EINVAL;
}

/*
 * Make a form of `draft`, whose kind, size and parts are set. It takes over the draft's tables and
 * its references to children, even if it fails.
 */
sluice_status form_create(const struct form *draft, const struct form **out);

/* The draft of `count` children a stride apart, for a count above 1. It takes no reference. */
static inline struct form form_repeated(int64_t count, int64_t stride, const struct form *child)
{
    const int64_t size = count * child->size;
    if (child->kind == FORM_RUN && stride == child->size)
        return (struct form){.kind = FORM_RUN, .size = size};
    if (child->kind == FORM_STRIDED && (wide)child->count * child->stride == stride) {
        count *= child->count;
        stride = child->stride;
        child = child->child;
    }
    return (struct form){
        .kind = FORM_STRIDED, .size = size, .count = count, .stride = stride, .child = child};
}

#endif
