/* Registering the solver's data with the flow. */
#include "state.h"

static int owner_of_block(void *grid, int64_t row, int64_t block)
{
    (void)row;
    return grid_owner(grid, block);
}

static int owner_of_column(void *context, int64_t row, int64_t column)
{
    (void)context, (void)row;
    return (int)column;
}

/* `rows` tiles of `length` doubles for each block. */
static sluice_matrix_spec spec_for(struct solver *solver, int64_t length, int64_t rows)
{
    return (sluice_matrix_spec){.type = SLUICE_F64,
                                .rows = length * rows,
                                .cols = grid_block_count(&solver->grid),
                                .tile_rows = length,
                                .tile_cols = 1,
                                .grid_rows = 1,
                                .grid_cols = 1,
                                .owner = owner_of_block,
                                .owner_context = &solver->grid,
                                .fill_context = solver,
                                .prefer_cores = !solver->resources.gpus};
}

/* A failure also fails the flow, so one wait finds the first. */
static sluice_data *create(struct solver *solver, sluice_matrix_spec spec)
{
    sluice_data *data = NULL;
    sluice_matrix_create(solver->flow, &spec, &data);
    return data;
}

static bool lags_along(const struct grid *grid, int axis)
{
    return (grid->reflects[axis][LOW] && grid->reflects[axis][HIGH]) ||
           (grid->lags_domains && grid->domains[axis] > 1);
}

static struct iterate create_iterate(struct solver *solver, sluice_fill *fill)
{
    const struct block *largest = &solver->largest;
    sluice_matrix_spec spec = spec_for(solver, block_fluxes(largest) + block_faces(largest), 1);
    spec.fill = fill;
    struct iterate iterate = {.flux = create(solver, spec)};
    for (int axis = 0; axis < AXES; axis++) {
        if (!lags_along(&solver->grid, axis))
            continue;
        spec =
            spec_for(solver, block_face(largest, axis) * batch_lanes(solver), stage_count(solver));
        spec.fill = fill;
        iterate.lagged[axis] = create(solver, spec);
    }
    return iterate;
}

static sluice_status fill_ones(void *context, const sluice_tile *tile)
{
    (void)context;
    for (int64_t i = 0; i < tile->rows; i++)
        ((double *)tile->data)[i] = 1;
    return SLUICE_OK;
}

static void create_iterates(struct solver *solver)
{
    solver->ones = create_iterate(solver, fill_ones);
    solver->guess = create_iterate(solver, NULL);
    solver->start = create_iterate(solver, NULL);
    solver->result = &solver->guess;
    for (int i = 0; i < solver->problem->history; i++) {
        solver->images[i] = create_iterate(solver, NULL);
        solver->residuals[i] = create_iterate(solver, NULL);
    }
}

static void create_constants(struct solver *solver)
{
    sluice_matrix_spec spec = spec_for(solver, tables_length(&solver->largest.tables), 1);
    spec.cols = solver->grid.ranks;
    spec.owner = owner_of_column;
    spec.fill = fill_tables;
    solver->tables = create(solver, spec);

    spec = spec_for(solver, block_cells(&solver->largest), 1);
    spec.type = SLUICE_I32;
    spec.fill = fill_materials;
    solver->materials = create(solver, spec);
}

/* A tile of outflow holds the three faces one after another. */
static void create_faces(struct solver *solver)
{
    int64_t length = 0;
    for (int axis = 0; axis < solver->grid.dimensions; axis++) {
        const int64_t face = block_face(&solver->largest, axis) * batch_lanes(solver);
        const int64_t offset = length * (int64_t)sizeof(double);
        sluice_layout *bytes = NULL;
        sluice_status status = sluice_layout_bytes(face * (int64_t)sizeof(double), &bytes);
        if (!status)
            status = sluice_layout_indexed(1, NULL, &offset, bytes, &solver->faces[axis]);
        if (status)
            sluice_flow_fail(solver->flow, status, "%s", sluice_error_message());
        sluice_layout_destroy(bytes);
        solver->face_starts[axis] = length;
        length += face;
    }
    solver->outflow = create(solver, spec_for(solver, length, stage_count(solver)));
}

sluice_status solver_create_data(struct solver *solver)
{
    const int64_t batch = solver->shape.batch_unknowns;
    create_constants(solver);
    create_iterates(solver);
    create_faces(solver);
    solver->emission = create(solver, spec_for(solver, block_fluxes(&solver->largest), 1));
    solver->sums = create(solver, spec_for(solver, SUM_COUNT + solver->problem->history, 1));
    if (solver->resources.gpus) {
        solver->scratch = create(solver, spec_for(solver, batch, 1));
        solver->partial_sums =
            create(solver, spec_for(solver, (int64_t)solver->parts * SUM_COUNT, 1));
    }
    if (solver->problem->mode == MODE_TIME)
        solver->angular = create(solver, spec_for(solver, batch, stage_count(solver)));
    const sluice_status status = sluice_wait(solver->flow);
    if (status)
        return status;

    sluice_data *const large[] = {solver->angular, solver->guess.flux, solver->start.flux,
                                  solver->emission};
    for (size_t i = 0; i < sizeof large / sizeof(sluice_data *); i++)
        if (large[i])
            sluice_reserve(solver->flow, large[i], 1);
    return sluice_wait(solver->flow);
}

static void destroy_iterate(struct iterate *iterate)
{
    sluice_data_destroy(iterate->flux);
    for (int axis = 0; axis < AXES; axis++)
        sluice_data_destroy(iterate->lagged[axis]);
}

void solver_destroy_data(struct solver *solver)
{
    sluice_data *const all[] = {solver->tables,  solver->materials,   solver->emission,
                                solver->sums,    solver->outflow,     solver->angular,
                                solver->scratch, solver->partial_sums};
    for (size_t i = 0; i < sizeof all / sizeof(sluice_data *); i++)
        sluice_data_destroy(all[i]);
    destroy_iterate(&solver->ones);
    destroy_iterate(&solver->guess);
    destroy_iterate(&solver->start);
    for (int i = 0; i < MOST_HISTORY; i++) {
        destroy_iterate(&solver->images[i]);
        destroy_iterate(&solver->residuals[i]);
    }
    for (int axis = 0; axis < AXES; axis++)
        sluice_layout_destroy(solver->faces[axis]);
}
