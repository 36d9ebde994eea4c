/*
 * What the regions leave to be seen. The grid is halved along their edges until one region covers
 * each piece, so the work does not grow with the number of cells.
 */
#include "problem_parts.h"

#include <inttypes.h>
#include <stdlib.h>

/* Boxes that cross like the threads of a cloth cut a fine grid into very many pieces. */
enum { MOST_COMPARISONS = 1 << 27, MORE_FOR_A_REGION = 1024 };

struct painting {
    const struct problem *problem;
    bool *is_seen;       /* for each material */
    int64_t comparisons; /* of a region with a piece */
};

/* Some cells, and the regions that may show in them, from the top down. */
struct piece {
    struct region cells;
    int *regions;
    int count;
};

static bool meets(const struct region *a, const struct region *b)
{
    for (int axis = 0; axis < AXES; axis++)
        if (a->first[axis] >= b->end[axis] || b->first[axis] >= a->end[axis])
            return false;
    return true;
}

static bool covers(const struct region *outer, const struct region *inner)
{
    for (int axis = 0; axis < AXES; axis++)
        if (outer->first[axis] > inner->first[axis] || outer->end[axis] < inner->end[axis])
            return false;
    return true;
}

static sluice_status refuse_hole(const struct problem *problem, const int64_t cell[AXES])
{
    double centre[AXES];
    for (int axis = 0; axis < AXES; axis++)
        centre[axis] =
            ((double)cell[axis] + 0.5) * problem->size[axis] / (double)problem->cells[axis];
    return sluice_fail(SLUICE_EINPUT,
                       "cell (%" PRId64 ", %" PRId64 ", %" PRId64 ") has no material: no region's "
                       "box holds its centre, x = %.9g, y = %.9g, z = %.9g",
                       cell[0], cell[1], cell[2], centre[0], centre[1], centre[2]);
}

struct cut {
    int axis;
    int64_t at;
    int edges; /* of regions, that cross the piece along this axis */
};

/* The edge that is nearest to the middle, which keeps the recursion shallow. */
static struct cut cut_along(const struct region regions[], const struct piece *piece, int axis)
{
    const int64_t first = piece->cells.first[axis], end = piece->cells.end[axis];
    struct cut cut = {axis, first, 0};
    for (int i = 0; i < 2 * piece->count; i++) {
        const struct region *region = &regions[piece->regions[i / 2]];
        const int64_t edge = i % 2 ? region->end[axis] : region->first[axis];
        if (edge <= first || edge >= end)
            continue;
        cut.edges++;
        if (llabs(2 * edge - first - end) < llabs(2 * cut.at - first - end))
            cut.at = edge;
    }
    return cut;
}

static sluice_status look_at(struct painting *painting, const struct piece *outer,
                             struct region cells);

static sluice_status look_at_halves(struct painting *painting, const struct piece *piece)
{
    struct cut best = {0};
    for (int axis = 0; axis < AXES; axis++) {
        const struct cut cut = cut_along(painting->problem->regions, piece, axis);
        if (cut.edges > best.edges)
            best = cut;
    }
    struct region low = piece->cells, high = piece->cells;
    low.end[best.axis] = high.first[best.axis] = best.at;
    const sluice_status status = look_at(painting, piece, low);
    return status ? status : look_at(painting, piece, high);
}

static sluice_status look_at(struct painting *painting, const struct piece *outer,
                             struct region cells)
{
    const struct region *regions = painting->problem->regions;
    painting->comparisons += outer->count;
    if (painting->comparisons >
        MOST_COMPARISONS + (int64_t)MORE_FOR_A_REGION * painting->problem->region_count)
        return sluice_fail(SLUICE_EINPUT, "the regions cross each other too often: finding what "
                                          "each cell holds takes too long; start with one that "
                                          "covers the grid, and leave out those that are hidden");
    struct piece piece = {cells, malloc(((size_t)outer->count + 1) * sizeof(int)), 0};
    if (!piece.regions)
        return no_memory_for_problem();
    bool is_covered = false, has_news = false;
    for (int i = 0; i < outer->count && !is_covered; i++) {
        const struct region *region = &regions[outer->regions[i]];
        if (!meets(region, &cells))
            continue;
        piece.regions[piece.count++] = outer->regions[i];
        is_covered = covers(region, &cells);
        has_news |= !painting->is_seen[region->material];
    }

    sluice_status status = SLUICE_OK;
    if (piece.count == 0)
        status = refuse_hole(painting->problem, cells.first);
    else
        painting->is_seen[regions[piece.regions[0]].material] = true;
    if (!status && (!is_covered || (has_news && piece.count > 1)))
        status = look_at_halves(painting, &piece);
    free(piece.regions);
    return status;
}

/* `numbers` is room for the new number of each material. */
static void drop_unseen(struct problem *problem, const bool is_seen[], int numbers[])
{
    int materials = 0;
    for (int m = 0; m < problem->material_count; m++) {
        numbers[m] = materials;
        if (is_seen[m])
            problem->materials[materials++] = problem->materials[m];
        else
            material_clear(&problem->materials[m]);
    }
    problem->material_count = materials;

    int regions = 0;
    for (int r = 0; r < problem->region_count; r++) {
        struct region region = problem->regions[r];
        if (!is_seen[region.material])
            continue;
        region.material = numbers[region.material];
        problem->regions[regions++] = region;
    }
    problem->region_count = regions;
}

sluice_status regions_paint(struct problem *problem)
{
    const size_t materials = (size_t)problem->material_count;
    struct painting painting = {problem, calloc(materials, sizeof(bool)), 0};
    int *numbers = calloc(materials, sizeof *numbers);
    const struct piece grid = {
        .cells.end = {problem->cells[0], problem->cells[1], problem->cells[2]},
        .regions = calloc((size_t)problem->region_count, sizeof(int)),
        .count = problem->region_count};

    sluice_status status =
        painting.is_seen && numbers && grid.regions ? SLUICE_OK : no_memory_for_problem();
    for (int i = 0; !status && i < grid.count; i++)
        grid.regions[i] = grid.count - 1 - i;
    if (!status)
        status = look_at(&painting, &grid, grid.cells);
    if (!status)
        drop_unseen(problem, painting.is_seen, numbers);
    free(grid.regions);
    free(numbers);
    free(painting.is_seen);
    return status;
}
