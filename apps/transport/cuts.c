#include "cuts.h"

/* A core's faces should stay in its cache. A GPU needs wide wavefronts, and few launches. */
enum { CORE_CELLS = 1 << 15, CORE_BATCH = 1 << 18, GPU_CELLS = 1 << 18, GPU_BATCH = 1 << 25 };
/* A core pays for each row, so rows are longer than the other sides. */
enum { ROW_STRETCH = 3 };
/* A wavefront keeps only some blocks busy; but a task must outweigh its submit. */
enum { BLOCKS_A_THREAD = 8, BLOCKS_A_GPU = 4, FEWEST_CELLS = 512, FEWEST_UNKNOWNS = 1 << 16 };
/* A memory holds so many scalar tiles, and so many batches: loads, work and stores then overlap. */
enum { FLUXES_IN_ROOM = 48, BATCHES_IN_ROOM = 12 };
/* A budget that needs smaller blocks is refused at the first task. */
enum { TINY_CELLS = 8 };

struct block cuts_largest_block(const struct grid *grid, const struct tables *tables)
{
    struct block block = {.tables = *tables, .dimensions = grid->dimensions};
    for (int axis = 0; axis < AXES; axis++)
        block.sides[axis] = (int)grid_side(grid, axis);
    return block;
}

static int64_t wanted_cells(const struct grid *grid, const struct tables *tables,
                            const struct resources *resources)
{
    const int64_t cells = volume_of(grid->cells);
    if (resources->gpus == 1 && grid->ranks == 1)
        return GPU_CELLS;
    const int64_t lanes = (int64_t)tables->groups * tables->packs * LANES;
    const int64_t fewest = most_of(FEWEST_CELLS, FEWEST_UNKNOWNS / lanes);
    if (resources->gpus)
        return least_of(GPU_CELLS, most_of(fewest, cells / resources->gpus / BLOCKS_A_GPU));
    if (resources->threads == 1)
        return CORE_CELLS;
    return least_of(CORE_CELLS, most_of(fewest, cells / resources->threads / BLOCKS_A_THREAD));
}

/* The angular flux, and the faces that come in and go out. */
static int64_t slot_bytes(const struct block *block)
{
    return (block_cells(block) + 2 * block_faces(block)) * LANES * (int64_t)sizeof(double);
}

static bool fits(const struct block *block, int64_t room)
{
    const int64_t flux_bytes = (block_fluxes(block) + block_faces(block)) * (int64_t)sizeof(double);
    return block_cells(block) <= TINY_CELLS ||
           (flux_bytes <= room / FLUXES_IN_ROOM && slot_bytes(block) <= room / BATCHES_IN_ROOM);
}

static bool is_too_large(const struct grid *grid, const struct tables *tables,
                         const struct resources *resources, int64_t most_side)
{
    const int64_t sides[AXES] = {grid_side(grid, 0), grid_side(grid, 1), grid_side(grid, 2)};
    if (most_side && most_of(sides[0], most_of(sides[1], sides[2])) > most_side)
        return true;
    if (volume_of(sides) > (most_side ? GPU_BATCH : wanted_cells(grid, tables, resources)))
        return true;
    const struct block block = cuts_largest_block(grid, tables);
    return !fits(&block, resources->room);
}

struct batches cuts_choose(struct grid *grid, const struct tables *tables,
                           const struct resources *resources, int64_t most_side)
{
    const int stretch = resources->gpus || most_side ? 1 : ROW_STRETCH;
    while (is_too_large(grid, tables, resources, most_side) && grid_refine(grid, stretch))
        continue;

    const struct block block = cuts_largest_block(grid, tables);
    const int64_t wanted =
        parts_of(resources->gpus ? GPU_BATCH : CORE_BATCH, block_cells(&block) * LANES);
    const int64_t fitting = resources->room / BATCHES_IN_ROOM / slot_bytes(&block);
    const int64_t slots = (int64_t)tables->groups * tables->packs;
    const int64_t even = parts_of(slots, parts_of(slots, most_of(1, least_of(wanted, fitting))));
    return (struct batches){(int)parts_of(slots, even), (int)even};
}
