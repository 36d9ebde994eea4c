/* Creating a solver: cutting the work, and registering its data. */
#include "gpu.h"
#include "quadrature.h"
#include "sweep.h"

#include <stdlib.h>

enum { MOST_PARTS = 2048, VALUES_A_PART = 64, MOST_BLOCKS_A_RANK = 1 << 22 };

static sluice_status count_resources(sluice_flow *flow, struct resources *out)
{
    int64_t gpu_room = 0;
    sluice_status status = sluice_flow_count(flow, SLUICE_ALL_THREADS, &out->threads);
    if (!status)
        status = sluice_flow_count(flow, SLUICE_ALL_GPUS, &out->gpus);
    if (!status)
        status = sluice_flow_count(flow, SLUICE_LEAST_HOST_ROOM, &out->room);
    if (!status)
        status = sluice_flow_count(flow, SLUICE_LEAST_GPU_ROOM, &gpu_room);
    if (out->gpus)
        out->room = least_of(out->room, gpu_room);
    return status;
}

static void find_near_blocks(struct solver *solver)
{
    const struct grid *grid = &solver->grid;
    const int rank = sluice_flow_rank(solver->flow);
    solver->first_block = grid_first_block(grid, rank);
    solver->end_block = grid_first_block(grid, rank + 1);
    for (int64_t block = solver->first_block; block < solver->end_block; block++) {
        const struct spot spot = grid_spot_of(grid, block);
        for (int axis = 0; axis < AXES; axis++) {
            const int64_t first = most_of(spot.at[axis] - 1, 0);
            const int64_t end = least_of(spot.at[axis] + 2, grid_blocks_along(grid, axis));
            if (block == solver->first_block || first < solver->near_first.at[axis])
                solver->near_first.at[axis] = first;
            solver->near_end.at[axis] = most_of(solver->near_end.at[axis], end);
        }
    }
}

/* Each rank lists its blocks, and that would take hours for a grid that no disk holds. */
static sluice_status check_block_count(const struct solver *solver)
{
    const struct problem *problem = solver->problem;
    const int64_t blocks = grid_block_count(&solver->grid);
    if (blocks / solver->grid.ranks <= MOST_BLOCKS_A_RANK)
        return SLUICE_OK;
    return sluice_fail(
        SLUICE_ENOMEM,
        "the grid is too large: its scalar flux takes %.3g GiB in %.3g blocks, and a "
        "rank can hold %d blocks; use fewer cells, more ranks or larger tiles",
        (double)problem_cell_count(problem) * problem->groups * sizeof(double) / 0x1p30,
        (double)blocks, MOST_BLOCKS_A_RANK);
}

static void cut_work(struct solver *solver)
{
    const struct problem *problem = solver->problem;
    const struct solver_options *options = &solver->options;
    const int ranks = sluice_flow_ranks(solver->flow);
    const struct tables tables = {.packs = (int)parts_of(quadrature_count(problem), LANES),
                                  .groups = problem->groups,
                                  .materials = problem->material_count};
    solver->grid =
        grid_create(problem, options->coupling, options->domains ? options->domains : ranks, ranks);
    if (solver->grid.dimensions == 1) /* a slab has no wavefronts to fill a GPU with */
        solver->resources.gpus = 0;
    solver->batches = cuts_choose(&solver->grid, &tables, &solver->resources, options->block_side);
    solver->largest = cuts_largest_block(&solver->grid, &tables);
    solver->parts =
        (int)least_of(MOST_PARTS, parts_of(block_cells(&solver->largest), VALUES_A_PART));
}

/* The values of a batch, for each cell of a block or a face. */
static int64_t batch_lanes(const struct solver *solver)
{
    return (int64_t)solver->batches.slots * LANES;
}

static void describe(struct solver *solver)
{
    const struct problem *problem = solver->problem;
    const struct grid *grid = &solver->grid;
    const int64_t fluxes = problem_cell_count(problem) * problem->groups;
    const int64_t lanes = (int64_t)grid_octants(grid) * solver->largest.tables.packs * LANES;
    const bool has_time = problem->mode == MODE_TIME;
    struct solver_shape *shape = &solver->shape;
    shape->directions = (int64_t)grid_octants(grid) * quadrature_count(problem);
    shape->unknowns = fluxes * shape->directions;
    shape->flops = (double)shape->unknowns * sweep_flops(solver, has_time);
    shape->angular_bytes = has_time ? fluxes * lanes * (int64_t)sizeof(double) : 0;
    shape->blocks = grid_block_count(grid);
    shape->batch_unknowns = block_cells(&solver->largest) * batch_lanes(solver);
    for (int axis = 0; axis < AXES; axis++) {
        shape->block[grid->axis_of[axis]] = grid_side(grid, axis);
        shape->domains[grid->axis_of[axis]] = (int)grid->domains[axis];
    }
}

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

static sluice_status create_data(struct solver *solver)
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

sluice_status solver_create(sluice_flow *flow, const struct problem *problem,
                            const struct solver_options *options, struct solver **out)
{
    *out = NULL;
    struct solver *solver = calloc(1, sizeof *solver);
    if (!solver)
        sluice_flow_fail(flow, SLUICE_ENOMEM, "no memory for the solver");
    sluice_status status = sluice_wait(flow);
    if (status || !solver) {
        free(solver);
        return status;
    }
    solver->flow = flow;
    solver->problem = problem;
    solver->options = *options;

    sluice_module *module = NULL;
    status = count_resources(flow, &solver->resources);
    if (!status)
        status = gpu_load_kernels(flow, &module);
    if (!status) {
        cut_work(solver);
        status = check_block_count(solver);
    }
    if (!status) {
        find_near_blocks(solver);
        solver->largest.module = module;
        describe(solver);
        status = create_data(solver);
    }
    if (status)
        solver_destroy(solver);
    else
        *out = solver;
    return status;
}

static void destroy_iterate(struct iterate *iterate)
{
    sluice_data_destroy(iterate->flux);
    for (int axis = 0; axis < AXES; axis++)
        sluice_data_destroy(iterate->lagged[axis]);
}

void solver_destroy(struct solver *solver)
{
    if (!solver)
        return;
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
    sluice_wait(solver->flow); /* the solver is the context of its data */
    free(solver);
}

const struct solver_shape *solver_describe(const struct solver *solver)
{
    return &solver->shape;
}

sluice_data *solver_flux(const struct solver *solver)
{
    return solver->result->flux;
}

struct box solver_box(const struct solver *solver, int64_t block)
{
    return grid_problem_box(&solver->grid, block);
}
