#include "workloads/workload.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int workload_add(struct workload *workload, struct step step)
{
    workload->steps[workload->step_count] = step;
    return workload->step_count++;
}

/* The first `count` numbers of a shuffle of those below `range`. */
static sluice_status draw_list(int range, int count, int **out)
{
    int *list = calloc((size_t)range, sizeof *list);
    if (!list)
        return sluice_fail(SLUICE_ENOMEM, "no memory for a list of %d indices", range);
    for (int i = 0; i < range; i++)
        list[i] = i;
    uint64_t state = (uint64_t)range;
    for (int i = 0; i < count && i < range; i++) {
        state = state * UINT64_C(6364136223846793005) + 1;
        const int other = i + (int)((state >> 32) % (uint64_t)(range - i));
        const int drawn = list[other];
        list[other] = list[i];
        list[i] = drawn;
    }
    *out = list;
    return SLUICE_OK;
}

static int64_t extent_of(const sluice_layout *layout)
{
    return sluice_layout_describe(layout)->extent;
}

static sluice_status build_indexed(const struct step *step, const sluice_layout *element,
                                   sluice_layout **out)
{
    int64_t *offsets = calloc((size_t)step->count, sizeof *offsets);
    if (!offsets)
        return sluice_fail(SLUICE_ENOMEM, "no memory for %d offsets", step->count);
    for (int i = 0; i < step->count; i++)
        offsets[i] = extent_of(element) * step->length * step->indices[i];
    sluice_layout *block = NULL;
    sluice_status status = sluice_layout_strided(1, step->length, 0, element, &block);
    if (!status)
        status = sluice_layout_indexed(step->count, NULL, offsets, block, out);
    sluice_layout_destroy(block);
    free(offsets);
    return status;
}

static sluice_status build_box(const struct step *step, const sluice_layout *element,
                               sluice_layout **out)
{
    const int64_t sizes[] = {step->sizes[0], step->sizes[1], step->sizes[2]};
    const int64_t box[] = {step->box[0], step->box[1], step->box[2]};
    const int64_t starts[] = {step->starts[0], step->starts[1], step->starts[2]};
    return sluice_layout_box(3, sizes, box, starts, element, out);
}

static sluice_status build_struct(const struct step *step, sluice_layout *const built[],
                                  sluice_layout **out)
{
    const sluice_layout *members[MOST_MEMBERS] = {NULL};
    for (int i = 0; i < step->count; i++)
        members[i] = built[step->members[i]];
    return sluice_layout_struct(step->count, NULL, step->offsets, members, out);
}

static sluice_status build_step(const struct step *step, sluice_layout *const built[],
                                sluice_layout **out)
{
    const sluice_layout *element = built[step->element];
    switch (step->kind) {
    case STEP_FLOAT:
        return sluice_layout_bytes(sizeof(float), out);
    case STEP_DOUBLE:
        return sluice_layout_bytes(sizeof(double), out);
    case STEP_CONTIGUOUS:
        return sluice_layout_strided(1, step->count, 0, element, out);
    case STEP_VECTOR:
        return sluice_layout_strided(step->count, step->length, step->stride * extent_of(element),
                                     element, out);
    case STEP_HVECTOR:
        return sluice_layout_strided(step->count, step->length, step->stride, element, out);
    case STEP_INDEXED_BLOCK:
        return build_indexed(step, element, out);
    case STEP_SUBARRAY:
        return build_box(step, element, out);
    case STEP_RESIZED:
        return sluice_layout_resized(0, step->stride, element, out);
    default:
        return build_struct(step, built, out);
    }
}

static sluice_status build_layout(struct workload *workload)
{
    sluice_layout *built[MOST_STEPS] = {NULL};
    const int last = workload->step_count - 1;
    sluice_status status = SLUICE_OK;
    for (int i = 0; !status && i <= last; i++)
        status = build_step(&workload->steps[i], built, i < last ? &built[i] : &workload->layout);
    for (int i = 0; i < last; i++)
        sluice_layout_destroy(built[i]);
    return status;
}

static void describe_sizes(struct workload *workload)
{
    const char *const *names = workload->family->size_names;
    for (int i = 0; i < MOST_SIZES && names[i]; i++) {
        const size_t used = strlen(workload->parameters);
        snprintf(workload->parameters + used, sizeof workload->parameters - used, "%s%s=%d",
                 i ? " " : "", names[i], workload->sizes[i]);
    }
}

sluice_status workload_create(const struct family *family, const int sizes[MOST_SIZES],
                              struct workload *out)
{
    *out = (struct workload){.family = family};
    memcpy(out->sizes, sizes, sizeof out->sizes);
    snprintf(out->name, sizeof out->name, "%s", family->name);
    describe_sizes(out);

    sluice_status status = SLUICE_OK;
    for (int i = 0; !status && i < family->lists; i++)
        status = draw_list(sizes[i], sizes[family->lists + i], &out->lists[i]);
    if (status)
        return status;
    family->define(out);
    if (!out->pitch)
        out->pitch = out->array_bytes;
    status = build_layout(out);
    if (!status)
        out->packed_bytes = sluice_layout_describe(out->layout)->size;
    return status;
}

void workload_destroy(struct workload *workload)
{
    sluice_layout_destroy(workload->layout);
    for (int i = 0; i < MOST_LISTS; i++)
        free(workload->lists[i]);
}
