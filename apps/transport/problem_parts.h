/* The steps of problem_parse(). Each leaves the problem fit for problem_destroy(). */
#ifndef TRANSPORT_PROBLEM_PARTS_H
#define TRANSPORT_PROBLEM_PARTS_H

#include "problem.h"
#include "problem_field.h"

/* The number of groups. It allocates nothing, so that a size can be refused first. */
sluice_status materials_count_groups(const struct field *materials, int *groups);

/* It needs the groups. */
sluice_status materials_parse(const struct field *materials, struct problem *problem);

void material_clear(struct material *material);

/* It needs the grid and the materials. */
sluice_status regions_parse(const struct field *regions, struct problem *problem);

/* Refuse a cell with no material, and drop the materials that no cell has, with their regions. */
sluice_status regions_paint(struct problem *problem);

static inline bool any_positive(const double values[], int count)
{
    for (int i = 0; i < count; i++)
        if (values[i] > 0)
            return true;
    return false;
}

static inline sluice_status no_memory_for_problem(void)
{
    sluice_fail(SLUICE_ENOMEM, "no memory for the problem");
    return SLUICE_ENOMEM;
}

#endif
