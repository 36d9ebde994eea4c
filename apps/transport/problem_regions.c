/* From the boxes of a problem to ranges of cells. */
#include "problem_parts.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

/* The first cell whose centre is at `position` or beyond. What is nearly at a centre is at it. */
static int64_t first_cell_from(const struct problem *problem, int axis, double position)
{
    const double cells = (double)problem->cells[axis];
    const double index = position / problem->size[axis] * cells - 0.5;
    const double rounding = 1e-9 + 8 * DBL_EPSILON * cells;
    return (int64_t)fmin(fmax(ceil(index - rounding), 0), cells);
}

static sluice_status take_extent(const struct field *box, const struct problem *problem, int axis,
                                 const double ends[2], struct region *region)
{
    const char name = (char)('x' + axis);
    if (ends[LOW] >= ends[HIGH])
        return field_fail(box,
                          "runs from %c = %.9g to %.9g, but must rise; its order is x0, x1, y0, "
                          "y1, z0, z1",
                          name, ends[LOW], ends[HIGH]);
    region->first[axis] = first_cell_from(problem, axis, ends[LOW]);
    region->end[axis] = first_cell_from(problem, axis, ends[HIGH]);
    if (region->first[axis] < region->end[axis])
        return SLUICE_OK;
    return field_fail(box,
                      "holds no cell's centre: it runs from %c = %.9g to %.9g, and the grid from 0 "
                      "to %.9g in cells of %.9g",
                      name, ends[LOW], ends[HIGH], problem->size[axis],
                      problem->size[axis] / (double)problem->cells[axis]);
}

static sluice_status refuse_material(const struct field *field, const struct problem *problem)
{
    const char *name = json_string_value(field->json);
    if (!name)
        return field_refuse(field, "the name of a material");
    const char **names = calloc((size_t)problem->material_count + 1, sizeof *names);
    if (!names)
        return no_memory_for_problem();
    for (int m = 0; m < problem->material_count; m++)
        names[m] = problem->materials[m].name;
    const sluice_status status = field_unknown(field, "is the unknown material", name, names);
    free(names);
    return status;
}

static sluice_status region_parse(const struct field *object, const struct problem *problem,
                                  const json_t *numbers, struct region *region)
{
    static const char *const keys[] = {"material", "box", NULL};
    sluice_status status = field_object(object, keys);
    if (status)
        return status;

    const struct field material = field_member(object, "material");
    const char *name = json_string_value(material.json);
    const json_t *number = name ? json_object_get(numbers, name) : NULL;
    if (!number)
        return refuse_material(&material, problem);
    region->material = (int)json_integer_value(number);

    const struct field box = field_member(object, "box");
    double ends[2 * AXES] = {0};
    status = field_numbers(&box, 2 * AXES, "x0, x1, y0, y1, z0, z1", ANY_SIGN, ends);
    for (int axis = 0; !status && axis < AXES; axis++)
        status = take_extent(&box, problem, axis, &ends[2 * axis], region);
    return status;
}

/* A hash table from the materials' names to their numbers; NULL without memory. */
static json_t *number_materials(const struct problem *problem)
{
    json_t *numbers = json_object();
    for (int m = 0; m < problem->material_count; m++) {
        if (json_object_set_new(numbers, problem->materials[m].name, json_integer(m))) {
            json_decref(numbers);
            return NULL;
        }
    }
    return numbers;
}

sluice_status regions_parse(const struct field *regions, struct problem *problem)
{
    const size_t count = json_array_size(regions->json);
    if (!count)
        return field_refuse(regions, "a list of boxes that leaves no cell with no material");
    problem->regions = calloc(count, sizeof *problem->regions);
    problem->region_count = (int)count;
    json_t *numbers = number_materials(problem);
    sluice_status status = problem->regions && numbers ? SLUICE_OK : no_memory_for_problem();
    for (int r = 0; !status && r < problem->region_count; r++) {
        const struct field object = field_item(regions, r);
        status = region_parse(&object, problem, numbers, &problem->regions[r]);
    }
    json_decref(numbers);
    return status;
}
