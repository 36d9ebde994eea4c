/* The data that never changes: directions, cross sections, and each cell's material. */
#include "groups.h"
#include "quadrature.h"
#include "state.h"

static void fill_directions(const struct solver *solver, double *data)
{
    const struct grid *grid = &solver->grid;
    const int count = quadrature_count(solver->problem);
    for (int index = 0; index < solver->largest.tables.packs * LANES; index++) {
        /* Spare lanes repeat a direction, with no weight. */
        const struct direction direction = quadrature_direction(solver->problem, index % count);
        double *lane = data + index % LANES;
        for (int axis = 0; axis < AXES; axis++)
            lane[pack_at(index / LANES, axis)] =
                2 * direction.cosines[grid->axis_of[axis]] * grid->inverse_width[axis];
        lane[pack_at(index / LANES, WEIGHTS)] =
            index < count ? direction.weight / grid_octants(grid) : 0;
    }
}

static void fill_material(const struct tables *tables, const struct material *material, int index,
                          double *data)
{
    const int groups = tables->groups;
    for (int group = 0; group < groups; group++) {
        const double properties[PROPERTIES] = {[TOTAL] = material->total[group],
                                               [SOURCE] = material->source[group],
                                               [NU_FISSION] = material->nu_fission[group],
                                               [CHI] = material->chi[group],
                                               [EMISSION] = emission_of(material, groups, group),
                                               [ABSORPTION] =
                                                   absorption_of(material, groups, group)};
        for (int property = 0; property < PROPERTIES; property++)
            data[property_at(tables, property, group) + index] = properties[property];
        for (int from = 0; from < groups; from++)
            data[scatter_at(tables, index, group) + from] =
                material->scatter[(int64_t)from * groups + group];
    }
}

sluice_status fill_tables(void *context, const sluice_tile *tile)
{
    const struct solver *solver = context;
    const struct problem *problem = solver->problem;
    const struct tables *tables = &solver->largest.tables;
    double *data = tile->data;
    fill_directions(solver, data);
    for (int group = 0; group < problem->groups; group++)
        data[time_rate_at(tables, group)] = time_rate_of(problem, group);
    for (int index = 0; index < problem->material_count; index++)
        fill_material(tables, &problem->materials[index], index, data);
    return SLUICE_OK;
}

static void paint(const struct region *region, const struct box *box, int32_t *materials)
{
    int64_t first[AXES];
    int64_t end[AXES];
    for (int axis = 0; axis < AXES; axis++) {
        first[axis] = most_of(region->first[axis] - box->first[axis], 0);
        end[axis] = least_of(region->end[axis] - box->first[axis], box->cells[axis]);
        if (first[axis] >= end[axis])
            return;
    }
    for (int64_t z = first[2]; z < end[2]; z++)
        for (int64_t y = first[1]; y < end[1]; y++)
            for (int64_t x = first[0]; x < end[0]; x++)
                materials[x + box->cells[0] * (y + box->cells[1] * z)] = region->material;
}

sluice_status fill_materials(void *context, const sluice_tile *tile)
{
    const struct solver *solver = context;
    const struct box box = grid_problem_box(&solver->grid, tile->first_col);
    for (int index = 0; index < solver->problem->region_count; index++)
        paint(&solver->problem->regions[index], &box, tile->data);
    return SLUICE_OK;
}
