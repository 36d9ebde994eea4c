/* The cross sections of a problem. */
#include "problem_parts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_SCATTER_ENTRIES = 1 << 30 };

/* Published values are rounded, so their sums are a little off. */
static const double chi_slack = 1e-3;

static const char *const keys[] = {"total", "scatter", "source", "nu_fission", "chi", NULL};
static const char per_group[] = "a number for each group";

static sluice_status material_create(const char *name, size_t groups, struct material *material)
{
    *material = (struct material){.name = strdup(name),
                                  .total = calloc(groups * (groups + 4), sizeof(double))};
    if (!material->name || !material->total)
        return no_memory_for_problem();
    material->source = material->total + groups;
    material->nu_fission = material->source + groups;
    material->chi = material->nu_fission + groups;
    material->scatter = material->chi + groups;
    return SLUICE_OK;
}

void material_clear(struct material *material)
{
    free(material->name);
    free(material->total);
}

static sluice_status take_optional(const struct field *object, const char *key, int groups,
                                   double out[])
{
    const struct field list = field_member(object, key);
    return list.json ? field_numbers(&list, groups, per_group, NOT_NEGATIVE, out) : SLUICE_OK;
}

static sluice_status take_scatter(const struct field *object, int groups, double scatter[])
{
    const struct field rows = field_member(object, "scatter");
    if (!rows.json)
        return SLUICE_OK;
    sluice_status status = field_list(&rows, groups, "a row for each group");
    for (int g = 0; !status && g < groups; g++) {
        const struct field row = field_item(&rows, g);
        status = field_numbers(&row, groups, per_group, NOT_NEGATIVE, &scatter[g * groups]);
    }
    return status;
}

static sluice_status check_spectrum(const struct field *object, int groups,
                                    const struct material *material)
{
    if (!any_positive(material->nu_fission, groups))
        return SLUICE_OK;
    const struct field chi = field_member(object, "chi");
    if (!chi.json)
        return field_fail(&chi, "is missing, but nu_fission needs it");
    double sum = 0;
    for (int g = 0; g < groups; g++)
        sum += material->chi[g];
    return fabs(sum - 1) <= chi_slack ? SLUICE_OK
                                      : field_fail(&chi, "must sum to 1, not to %.7g", sum);
}

static sluice_status material_parse(const struct field *object, int groups,
                                    struct material *material)
{
    const struct field total = field_member(object, "total");
    sluice_status status = field_object(object, keys);
    if (!status)
        status = field_numbers(&total, groups, per_group, NOT_NEGATIVE, material->total);
    if (!status)
        status = take_scatter(object, groups, material->scatter);
    if (!status)
        status = take_optional(object, "source", groups, material->source);
    if (!status)
        status = take_optional(object, "nu_fission", groups, material->nu_fission);
    if (!status)
        status = take_optional(object, "chi", groups, material->chi);
    return status ? status : check_spectrum(object, groups, material);
}

/* The first material's `total` sets the number of groups. */
sluice_status materials_count_groups(const struct field *materials, int *groups)
{
    if (!json_object_size(materials->json))
        return field_refuse(materials, "an object of named materials");
    const struct field first =
        field_member(materials, json_object_iter_key(json_object_iter(materials->json)));
    const struct field total = field_member(&first, "total");
    const size_t length = json_array_size(total.json);
    const sluice_status status = field_object(&first, keys);
    if (status)
        return status;
    if (length < 1 || length > MOST_GROUPS)
        return field_refuse(&total, "a list of 1 to %d (%s)", MOST_GROUPS, per_group);
    if (json_object_size(materials->json) > MOST_SCATTER_ENTRIES / (length * length))
        return field_fail(materials, "are too many: materials x groups x groups exceeds 2^30");
    *groups = (int)length;
    return SLUICE_OK;
}

sluice_status materials_parse(const struct field *materials, struct problem *problem)
{
    json_t *json = materials->json;
    sluice_status status = SLUICE_OK;
    problem->materials = calloc(json_object_size(json), sizeof *problem->materials);
    if (!problem->materials)
        return no_memory_for_problem();

    for (void *at = json_object_iter(json); !status && at; at = json_object_iter_next(json, at)) {
        const char *name = json_object_iter_key(at);
        const struct field object = field_member(materials, name);
        struct material *material = &problem->materials[problem->material_count++];
        status = material_create(name, (size_t)problem->groups, material);
        if (!status)
            status = material_parse(&object, problem->groups, material);
    }
    return status;
}
