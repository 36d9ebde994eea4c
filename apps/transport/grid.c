#include "grid.h"

#include <math.h>
#include <string.h>

static void take_axes(struct grid *grid, const struct problem *problem)
{
    int count = 0;
    for (int axis = 0; axis < AXES; axis++) {
        if (problem_is_infinite(problem, axis))
            continue;
        grid->inverse_width[count] = (double)problem->cells[axis] / problem->size[axis];
        memcpy(grid->reflects[count], problem->reflects[axis], sizeof grid->reflects[count]);
        grid->axis_of[count++] = axis;
    }
    grid->dimensions = count ? count : 1;
    for (int axis = 0; axis < AXES; axis++)
        if (problem_is_infinite(problem, axis))
            grid->axis_of[count++] = axis;
    for (int axis = 0; axis < AXES; axis++) {
        grid->cells[axis] = problem->cells[grid->axis_of[axis]];
        grid->in_domain[axis] = 1;
    }
}

/* The area of the cuts. A pipeline fills much sooner if one axis stays whole. */
static double cost_of_cuts(const struct grid *grid, const int64_t domains[AXES])
{
    double area = 0;
    int cut_axes = 0;
    for (int axis = 0; axis < AXES; axis++) {
        if (domains[axis] > grid->cells[axis])
            return INFINITY;
        area += (double)(domains[axis] - 1) / (double)grid->cells[axis];
        cut_axes += domains[axis] > 1;
    }
    return cut_axes == AXES && !grid->lags_domains ? 4 * area : area;
}

static bool cut_domains(struct grid *grid, int64_t count)
{
    double least = INFINITY;
    for (int64_t x = 1; x <= count; x++) {
        for (int64_t y = 1; count % x == 0 && y <= count / x; y++) {
            const int64_t domains[AXES] = {x, y, count / x / y};
            const double cost = volume_of(domains) == count ? cost_of_cuts(grid, domains) : least;
            if (cost < least) {
                least = cost;
                memcpy(grid->domains, domains, sizeof domains);
            }
        }
    }
    return isfinite(least);
}

/* The next rank starts soonest if the sweep crosses the borders in its inner loops. */
static void order_loops(struct grid *grid)
{
    for (int axis = 0; axis < AXES; axis++) {
        int at = axis;
        for (; at && grid->domains[grid->order[at - 1]] < grid->domains[axis]; at--)
            grid->order[at] = grid->order[at - 1];
        grid->order[at] = axis;
    }
}

struct grid grid_create(const struct problem *problem, enum coupling coupling, int domains,
                        int ranks)
{
    struct grid grid = {.lags_domains = coupling == COUPLING_JACOBI};
    take_axes(&grid, problem);
    int64_t count = least_of(domains, problem_cell_count(problem));
    while (!cut_domains(&grid, count))
        count--;
    grid.ranks = (int)least_of(ranks, count);
    order_loops(&grid);
    return grid;
}

bool grid_refine(struct grid *grid, int stretch)
{
    int longest = -1;
    int64_t most = 0;
    for (int axis = 0; axis < AXES; axis++) {
        const int64_t length = grid_side(grid, axis) * (axis ? stretch : 1);
        if (length >= most &&
            grid_blocks_along(grid, axis) + grid->domains[axis] <= grid->cells[axis]) {
            longest = axis;
            most = length;
        }
    }
    if (longest >= 0)
        grid->in_domain[longest]++;
    return longest >= 0;
}

int64_t grid_block_at(const struct grid *grid, struct spot spot)
{
    int64_t domain = 0;
    int64_t within = 0;
    for (int axis = AXES - 1; axis >= 0; axis--) {
        domain = domain * grid->domains[axis] + spot.at[axis] / grid->in_domain[axis];
        within = within * grid->in_domain[axis] + spot.at[axis] % grid->in_domain[axis];
    }
    return domain * volume_of(grid->in_domain) + within;
}

struct spot grid_spot_of(const struct grid *grid, int64_t block)
{
    int64_t domain = block / volume_of(grid->in_domain);
    int64_t within = block % volume_of(grid->in_domain);
    struct spot spot;
    for (int axis = 0; axis < AXES; axis++) {
        spot.at[axis] =
            domain % grid->domains[axis] * grid->in_domain[axis] + within % grid->in_domain[axis];
        domain /= grid->domains[axis];
        within /= grid->in_domain[axis];
    }
    return spot;
}

void grid_spread(struct grid *grid, int ranks)
{
    grid->splits_domains = ranks > volume_of(grid->domains);
    if (grid->splits_domains)
        grid->ranks = (int)least_of(ranks, grid_block_count(grid));
}

/* The blocks that go to a rank together. */
static int64_t lot_of(const struct grid *grid)
{
    return grid->splits_domains ? 1 : volume_of(grid->in_domain);
}

int grid_owner(const struct grid *grid, int64_t block)
{
    const int64_t lots = grid->splits_domains ? grid_block_count(grid) : volume_of(grid->domains);
    return (int)(block / lot_of(grid) * grid->ranks / lots);
}

int64_t grid_first_block(const struct grid *grid, int rank)
{
    const int64_t lots = grid_block_count(grid) / lot_of(grid);
    return parts_of(least_of(rank, grid->ranks) * lots, grid->ranks) * lot_of(grid);
}

struct box grid_box(const struct grid *grid, struct spot spot)
{
    struct box box;
    for (int axis = 0; axis < AXES; axis++) {
        const int64_t blocks = grid_blocks_along(grid, axis);
        box.first[axis] = spot.at[axis] * grid->cells[axis] / blocks;
        box.cells[axis] = (spot.at[axis] + 1) * grid->cells[axis] / blocks - box.first[axis];
    }
    return box;
}

struct box grid_problem_box(const struct grid *grid, int64_t block)
{
    const struct box ours = grid_box(grid, grid_spot_of(grid, block));
    struct box box = {{0}, {0}};
    for (int axis = 0; axis < AXES; axis++) {
        box.first[grid->axis_of[axis]] = ours.first[axis];
        box.cells[grid->axis_of[axis]] = ours.cells[axis];
    }
    return box;
}

struct link grid_link(const struct grid *grid, struct spot spot, int octant, int axis, enum way way)
{
    const bool is_below = grid_runs_down(grid, octant, axis) == (way == DOWNSTREAM);
    const int64_t beside = spot.at[axis] + (is_below ? -1 : 1);
    struct link link = {LINK_VACUUM, spot, octant, false};
    if (beside >= 0 && beside < grid_blocks_along(grid, axis)) {
        link.spot.at[axis] = beside;
        link.leaves_domain =
            beside / grid->in_domain[axis] != spot.at[axis] / grid->in_domain[axis];
        link.kind = link.leaves_domain && grid->lags_domains ? LINK_LAGGED : LINK_DIRECT;
    } else if (grid->reflects[axis][is_below ? LOW : HIGH]) {
        link.octant ^= 1 << axis;
        link.kind = (link.octant > octant) == (way == DOWNSTREAM) ? LINK_DIRECT : LINK_LAGGED;
    }
    return link;
}
