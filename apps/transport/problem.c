/* A problem from JSON text: its grid, angles and mode, and whether the whole makes sense. */
#include "problem_parts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_CELLS_ALONG = 1000000000, MOST_ANGLES = 1024 };
enum { MOST_REPEATS = 1000000000 }; /* of iterations, and of time steps */

static const struct problem defaults = {
    .polar = 8, .azimuthal = 16, .tolerance = 1e-8, .max_iterations = 2000, .history = 30};

const char *const mode_names[] = {
    [MODE_FIXED] = "fixed", [MODE_EIGENVALUE] = "eigenvalue", [MODE_TIME] = "time", NULL};

static sluice_status take_grid(const struct field *root, struct problem *problem)
{
    static const char *const keys[] = {"size", "cells", NULL};
    const struct field grid = field_member(root, "grid");
    const struct field size = field_member(&grid, "size"), cells = field_member(&grid, "cells");
    sluice_status status = field_object(&grid, keys);
    if (!status)
        status = field_numbers(&size, AXES, "x, y and z", POSITIVE, problem->size);
    if (!status)
        status = field_list(&cells, AXES, "x, y and z");
    for (int axis = 0; !status && axis < AXES; axis++) {
        const struct field count = field_item(&cells, axis);
        status = field_whole(&count, 1, MOST_CELLS_ALONG, &problem->cells[axis]);
    }
    return status;
}

static sluice_status take_reflections(const struct field *root, struct problem *problem)
{
    static const char *const faces[] = {"x-", "x+", "y-", "y+", "z-", "z+", NULL};
    const struct field list = field_member(root, "reflect");
    if (list.json && !json_is_array(list.json))
        return field_refuse(&list, "a list of faces, such as [\"x-\", \"z+\"]");
    for (int64_t i = 0; i < (int64_t)json_array_size(list.json); i++) {
        const struct field item = field_item(&list, i);
        int face = 0;
        const sluice_status status = field_choice(&item, faces, &face);
        if (status)
            return status;
        if (problem->reflects[face / 2][face % 2])
            return field_fail(&list, "names '%s' twice", faces[face]);
        problem->reflects[face / 2][face % 2] = true;
    }
    return SLUICE_OK;
}

static sluice_status take_angle_count(const struct field *angles, const char *key, int factor,
                                      const char *kind, int *out)
{
    const struct field field = field_member(angles, key);
    int64_t count = *out;
    if (field.json && (field_whole(&field, factor, MOST_ANGLES, &count) || count % factor))
        return field_refuse(&field, "%s from %d to %d", kind, factor, MOST_ANGLES);
    *out = (int)count;
    return SLUICE_OK;
}

static sluice_status take_angles(const struct field *root, struct problem *problem)
{
    static const char *const keys[] = {"polar", "azimuthal", NULL};
    const struct field angles = field_member(root, "angles");
    sluice_status status = angles.json ? field_object(&angles, keys) : SLUICE_OK;
    if (!status)
        status = take_angle_count(&angles, "polar", 2, "an even number", &problem->polar);
    if (!status)
        status = take_angle_count(&angles, "azimuthal", 4, "a multiple of 4", &problem->azimuthal);
    return status;
}

static sluice_status take_iteration(const struct field *root, struct problem *problem)
{
    const struct field tolerance = field_member(root, "tolerance");
    const struct field most = field_member(root, "max_iterations");
    const struct field history = field_member(root, "history");
    const struct field fixup = field_member(root, "fixup");
    if (tolerance.json)
        problem->tolerance = json_number_value(tolerance.json); /* 0 for what is no number */
    if (problem->tolerance < 1e-14 || problem->tolerance > 0.1)
        return field_refuse(&tolerance, "a number from 1e-14 to 0.1");

    int64_t iterates = problem->history;
    sluice_status status = history.json ? field_whole(&history, 1, MOST_HISTORY, &iterates) : 0;
    problem->history = (int)iterates;
    if (!status && most.json)
        status = field_whole(&most, 1, MOST_REPEATS, &problem->max_iterations);
    if (!status && fixup.json)
        status = field_switch(&fixup, &problem->fixup);
    return status;
}

static sluice_status check_size(const struct problem *problem)
{
    double unknowns = (double)problem->groups * problem->polar * problem->azimuthal;
    for (int axis = 0; axis < AXES; axis++)
        unknowns *= (double)problem->cells[axis];
    if (unknowns < 0x1p60)
        return SLUICE_OK;
    return sluice_fail(SLUICE_EINPUT,
                       "the problem is too large: cells x groups x directions is %.3g, and must "
                       "stay below 2^60",
                       unknowns);
}

static sluice_status take_materials(const struct field *root, struct problem *problem)
{
    const struct field materials = field_member(root, "materials");
    const struct field regions = field_member(root, "regions");
    sluice_status status = materials_count_groups(&materials, &problem->groups);
    if (!status)
        status = check_size(problem);
    if (!status)
        status = materials_parse(&materials, problem);
    return status ? status : regions_parse(&regions, problem);
}

static sluice_status take_time(const struct field *time, struct problem *problem)
{
    static const char *const keys[] = {"steps", "dt", "speed", NULL};
    const struct field steps = field_member(time, "steps"), dt = field_member(time, "dt");
    const struct field speed = field_member(time, "speed");
    problem->speed = calloc((size_t)problem->groups, sizeof *problem->speed);
    sluice_status status = problem->speed ? field_object(time, keys) : no_memory_for_problem();
    if (!status)
        status = field_whole(&steps, 1, MOST_REPEATS, &problem->steps);
    if (!status)
        status = field_number(&dt, POSITIVE, &problem->dt);
    if (!status)
        status = field_numbers(&speed, problem->groups, "a number for each group", POSITIVE,
                               problem->speed);
    return status;
}

static sluice_status take_mode(const struct field *root, struct problem *problem)
{
    const struct field name = field_member(root, "mode"), time = field_member(root, "time");
    int mode = MODE_FIXED;
    const sluice_status status = name.json ? field_choice(&name, mode_names, &mode) : SLUICE_OK;
    if (status)
        return status;
    problem->mode = mode;
    if (mode == MODE_TIME)
        return take_time(&time, problem);
    return time.json
               ? field_fail(&time, "needs \"mode\": \"time\", but the mode is %s", mode_names[mode])
               : SLUICE_OK;
}

static sluice_status check_sources(const struct problem *problem)
{
    const struct material *emitter = NULL;
    bool fissions = false;
    double strongest = 0;
    for (int m = 0; m < problem->material_count; m++) {
        const struct material *material = &problem->materials[m];
        if (!emitter && any_positive(material->source, problem->groups))
            emitter = material;
        for (int g = 0; g < problem->groups; g++)
            strongest = fmax(strongest, material->source[g]);
        fissions |= any_positive(material->nu_fission, problem->groups);
    }
    if (problem->mode != MODE_EIGENVALUE && !emitter)
        return sluice_fail(SLUICE_EINPUT, "no cell has a source, so the flux would be zero%s",
                           fissions ? "; \"mode\": \"eigenvalue\" finds k" : "");
    if (problem->mode == MODE_EIGENVALUE && !fissions)
        return sluice_fail(SLUICE_EINPUT,
                           "the eigenvalue mode needs fission, but no cell has nu_fission");
    if (problem->mode == MODE_EIGENVALUE && emitter)
        return sluice_fail(SLUICE_EINPUT,
                           "the eigenvalue mode takes no source, but materials.%.64s has one",
                           emitter->name);
    if (emitter && strongest < 1 / LARGEST_NUMBER)
        return sluice_fail(SLUICE_EINPUT, "the largest source is %g, but must be at least 1e-30",
                           strongest);
    return SLUICE_OK;
}

static sluice_status take_all(const struct field *root, struct problem *problem)
{
    static const char *const keys[] = {"grid",   "materials",      "regions", "reflect",
                                       "angles", "mode",           "time",    "tolerance",
                                       "fixup",  "max_iterations", "history", NULL};
    static sluice_status (*const steps[])(const struct field *, struct problem *) = {
        take_grid, take_reflections, take_angles, take_iteration, take_materials, take_mode};
    sluice_status status = field_object(root, keys);
    for (size_t i = 0; !status && i < sizeof steps / sizeof *steps; i++)
        status = steps[i](root, problem);
    if (!status)
        status = regions_paint(problem);
    return status ? status : check_sources(problem);
}

static sluice_status refuse_syntax(const char *text, const json_error_t *error)
{
    if (json_error_code(error) == json_error_out_of_memory)
        return no_memory_for_problem();
    if (!text[strspn(text, " \t\r\n")])
        return sluice_fail(SLUICE_EINPUT, "the file is empty");
    return sluice_fail(SLUICE_EINPUT, "bad JSON at line %d, column %d: %s", error->line,
                       error->column, error->text);
}

sluice_status problem_parse(const char *text, const char *name, struct problem **out)
{
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    if (strncmp(text, byte_order_mark, strlen(byte_order_mark)) == 0)
        text += strlen(byte_order_mark);
    *out = NULL;
    struct problem *problem = malloc(sizeof *problem);
    if (!problem)
        return no_memory_for_problem();
    *problem = defaults;

    json_error_t error;
    const size_t flags = JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL | JSON_DECODE_ANY;
    const struct field root = {.json = json_loads(text, flags, &error)};
    const sluice_status status = root.json ? take_all(&root, problem) : refuse_syntax(text, &error);
    json_decref(root.json);
    if (status) {
        problem_destroy(problem);
        return sluice_fail(status, "%s: %s", name, sluice_error_message());
    }
    *out = problem;
    return SLUICE_OK;
}

void problem_destroy(struct problem *problem)
{
    if (!problem)
        return;
    for (int m = 0; m < problem->material_count; m++)
        material_clear(&problem->materials[m]);
    free(problem->materials);
    free(problem->regions);
    free(problem->speed);
    free(problem);
}
